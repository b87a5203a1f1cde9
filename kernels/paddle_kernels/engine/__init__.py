"""Turns each subgraph of a model that the engine knows into one operator of ours.

formats/ reads a model, lowering/ turns its operators into nodes, fusion.py joins those,
partitioning.py chooses the subgraphs, and rewriting.py hands them to the C++ side. halving.py
makes their float16 versions.
"""

import logging
from pathlib import Path

from .. import library
from .formats.parameters import Mismatch
from .partitioning import Partition, partition
from .rewriting import Rewritten

__all__ = ["REFUSAL", "Partition", "Rewritten", "partition", "rewrite"]

# Our operator's error has these words if Paddle's own kernels may be able to take the inputs.
REFUSAL = "The model cannot run on these inputs"


def rewrite(program: bytes, parameters: bytes | Path, threads: int) -> Rewritten | None:
    """None means that the model should run as it is. The caller has checked that it is intact."""
    in_float16 = library.uses_float16()
    if not library.loaded():
        return None
    try:
        parts = partition(program, parameters)
        return Rewritten(parts, threads, in_float16) if parts.subgraphs else None
    except Mismatch:
        return None
    except Exception as error:
        # Unlike a warning, a log record cannot be turned into an exception.
        logging.getLogger(__package__).warning(
            "paddle-kernels could not prepare this model for its engine, so it runs more slowly, "
            "on Paddle's own kernels. Please report the cause: %r",
            error,
        )
        return None
