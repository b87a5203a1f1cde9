"""Turns each stretch of a model's operators that the engine knows into one operator of ours.

formats/ reads a model, lowering/ turns its operators into nodes, fusion.py joins those, division.py
decides on the stretches, and prepared.py hands them to the C++ side.
"""

import logging
from pathlib import Path

from .. import library
from .division import Division, divide
from .prepared import Rewritten

__all__ = ["Division", "Rewritten", "divide", "rewrite"]


def rewrite(program: bytes, parameters: bytes | Path, threads: int) -> Rewritten | None:
    """None means that the model should run as it is."""
    if not library.loaded():
        return None
    try:
        division = divide(program, parameters)
        return Rewritten(division, threads) if division.stretches else None
    except Exception:
        # If the model is damaged, Paddle will say so.
        logging.getLogger(__package__).debug("The engine leaves this model alone.", exc_info=True)
        return None
