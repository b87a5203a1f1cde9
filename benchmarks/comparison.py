"""Refuse the figures of a run whose output is wrong. This module needs numpy.

comparison TRACE RESULTS    compare a model's replay with what the predictor gave
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from traces.operator_trace import read_result  # type: ignore[import-not-found]

# As a share of the largest output. Only the order of float32 roundings may differ.
TOLERANCE = 1e-4


def require_close(name: str, actual: Any, expected: Any) -> None:
    error = np.abs(actual - expected).max() / np.abs(expected).max()
    if not error <= TOLERANCE:
        raise SystemExit(f"{name} is wrong, by {error:.2g} of its largest output")


def check_replay(trace: Path, results: Path) -> None:
    expected = np.load(trace / "expected.npy")
    with results.open("rb") as stream:
        actual = read_result(stream, expected.shape, expected.dtype)
    if actual is None:
        raise SystemExit(f"a loop declined an operator of {trace.name}, so the count is too low")
    require_close(trace.name, actual, expected)


if __name__ == "__main__":
    check_replay(*map(Path, sys.argv[1:]))
