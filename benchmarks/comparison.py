"""Refuse the figures of a run whose output is wrong. This module needs numpy.

comparison replay TRACE RESULTS           compare a model's replay with what the predictor gave
comparison input MODEL FILE               write the model's input as bare float32
comparison output MODEL FILE PRECISION    compare such a file with the model's output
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
# In float16 a few outputs on the steep part of a sigmoid move far, so this is for the root mean
# square of the errors, as a share of that of the outputs.
FLOAT16_TOLERANCE = 0.05
# ncnn's own is counted even where it is far off, as its detector is on Arm.
RIVALS_FLOAT16_TOLERANCE = 0.5


def require_close(name: str, actual: Any, expected: Any, float16_tolerance: float = 0) -> None:
    if actual.shape != expected.shape:
        raise SystemExit(f"{name} is wrong: its shape is {actual.shape}, not {expected.shape}")
    if float16_tolerance:
        error = np.linalg.norm(actual - expected) / np.linalg.norm(expected)
        if not error <= float16_tolerance:
            raise SystemExit(f"{name} is wrong, by {error:.2g} of its typical output")
        return
    error = np.abs(actual - expected).max() / np.abs(expected).max()
    if not error <= LOOSER_TOLERANCES.get(name, TOLERANCE):
        raise SystemExit(f"{name} is wrong, by {error:.2g} of its largest output")


def require_output(
    model: Path, actual: Any, precision: str = "float32", is_ours: bool = False
) -> None:
    expected = np.load(f"{model}.npz")["expected"]
    if model.name == "cls":
        # Its softmax saturates, and the logarithm brings back the logits.
        least = np.finfo(precision).tiny
        actual, expected = (np.log(np.maximum(one, least)) for one in (actual, expected))
    tolerance = FLOAT16_TOLERANCE if is_ours else RIVALS_FLOAT16_TOLERANCE
    require_close(model.name, actual, expected, tolerance if precision == "float16" else 0)


def write_input(model: Path, file: Path) -> None:
    np.load(f"{model}.npz")["x"].tofile(file)


def check_output(model: Path, file: Path, precision: str) -> None:
    shape = np.load(f"{model}.npz")["expected"].shape
    require_output(model, np.fromfile(file, "float32").reshape(shape), precision)


def check_replay(trace: Path, results: Path) -> None:
    expected = np.load(trace / "expected.npy")
    with results.open("rb") as stream:
        actual = read_result(stream, expected.shape, expected.dtype)
    if actual is None:
        raise SystemExit(f"a loop declined an operator of {trace.name}, so the count is too low")
    require_close(trace.name, actual, expected)


if __name__ == "__main__":
    commands: dict[str, Any] = {
        "replay": check_replay,
        "input": write_input,
        "output": check_output,
    }
    commands[sys.argv[1]](*map(Path, sys.argv[2:4]), *sys.argv[4:])
