"""Refuse the figures of a run whose output is wrong. This module needs numpy.

comparison TRACE RESULTS    compare a model's replay with what the predictor gave
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from traces.operator_trace import read_result  # type: ignore[import-not-found]

from . import OCR_NAMES, PADDLEX_NAMES, VISION_NAMES

# As a share of the largest output. Only the order of float32 roundings may differ.
TOLERANCE = 1e-4
# These are deeper, or end in a steep sigmoid or softmax, which magnifies the roundings.
LOOSER_TOLERANCES = dict.fromkeys((*OCR_NAMES, *PADDLEX_NAMES, *VISION_NAMES), 1e-3)


def require_close(name: str, actual: Any, expected: Any) -> None:
    if actual.shape != expected.shape:
        raise SystemExit(f"{name} is wrong: its shape is {actual.shape}, not {expected.shape}")
    error = np.abs(actual - expected).max() / np.abs(expected).max()
    if not error <= LOOSER_TOLERANCES.get(name, TOLERANCE):
        raise SystemExit(f"{name} is wrong, by {error:.2g} of its largest output")


def require_output(model: Path, actual: Any) -> None:
    expected = np.load(f"{model}.npz")["expected"]
    if model.name == "cls":
        # Its softmax saturates, and the logarithm brings back the logits.
        actual, expected = np.log(actual), np.log(expected)
    require_close(model.name, actual, expected)


def check_replay(trace: Path, results: Path) -> None:
    expected = np.load(trace / "expected.npy")
    with results.open("rb") as stream:
        actual = read_result(stream, expected.shape, expected.dtype)
    if actual is None:
        raise SystemExit(f"a loop declined an operator of {trace.name}, so the count is too low")
    require_close(trace.name, actual, expected)


if __name__ == "__main__":
    check_replay(*map(Path, sys.argv[1:]))
