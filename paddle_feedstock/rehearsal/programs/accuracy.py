"""Make the kernels' inputs and judge their outputs. Needs numpy.

accuracy.py INPUTS               write the inputs
accuracy.py INPUTS OUTPUTS...    print the worst errors as JSON
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

DTYPES = ("float32", "float64")
SOFTMAX_COLUMNS = 333
EXPONENT = float(np.float32(1.7))


def write_inputs(folder: Path, dtype: str) -> None:
    random, info = np.random.default_rng(0), np.finfo(dtype)
    limits = np.log(np.array([info.max, info.tiny, info.smallest_subnormal], np.longdouble))
    edges = [0, 1, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal, *limits, 1e9, 1e30]
    special = np.array([sign * edge for edge in edges for sign in (1, -1)], dtype)
    any_bits = np.frombuffer(random.bytes(4000 * info.bits // 8), dtype)
    spans = [random.uniform(-span, span, 4000) for span in (1, 10, 110, 800)]
    x = np.concatenate([np.repeat(special, len(special)), any_bits[any_bits == any_bits], *spans])
    y = np.concatenate([np.tile(special, len(special)), random.uniform(-4, 4, len(x))])[: len(x)]
    # The first few hundred, which the short runs use, are a mix of all kinds.
    order = random.permutation(len(x))
    logits = random.normal(0, 1, (12, SOFTMAX_COLUMNS)) * np.geomspace(0.1, 50, 12)[:, None]
    logits[1, 5], logits[2, 5], logits[3, 5] = -np.inf, np.inf, np.nan
    for name, values in {"x": x[order], "y": y[order], "logits": logits}.items():
        values.astype(dtype).tofile(folder / f"{name}.{dtype}")


def exact_results(x: Any, y: Any, logits: Any) -> dict[str, Any]:
    """Paddle's formulas in 80-bit arithmetic, but for its roundings that lose everything."""
    dtype = x.dtype
    shifted = np.maximum(logits - logits.max(axis=1, keepdims=True), -64)
    x, y, powers = (values.astype(np.longdouble) for values in (x, y, shifted))
    powers = np.exp(powers)
    return {
        **{name: getattr(np, name)(x) for name in ("exp", "log", "tanh", "sin", "cos")},
        **{name: getattr(np, name)(x, y) for name in ("add", "subtract", "multiply", "divide")},
        "sigmoid": np.where(np.isinf(np.exp(-x).astype(dtype)), 0, 1 / (1 + np.exp(-x))),
        "relu": np.where(x > 0, x, 0),
        "pow": x**EXPONENT,
        "cube": x**3,
        "tensor_pow": x**y,
        "axpy": y + 0.75 * x,
        "scale": 0.75 * x,
        "softmax": powers / powers.sum(axis=1, keepdims=True),
    }


def ulps(actual: Any, expected: Any) -> Any:
    """Infinite where only one of the two is NaN, or where they are different infinities."""
    expected = expected.ravel()
    rounded, largest = expected.astype(actual.dtype), np.finfo(actual.dtype).max
    spacing = np.spacing(np.minimum(np.abs(rounded), largest / 2 * 1.5))
    error = np.abs(actual.astype(np.longdouble) - expected) / spacing
    agree = ((actual == rounded) & np.isinf(actual)) | (np.isnan(actual) & np.isnan(rounded))
    return np.where(agree, 0, np.where(np.isfinite(error), error, np.inf))


def judge(inputs: Path, outputs: list[Path], dtype: str) -> list[dict[str, Any]]:
    x, y, logits = (np.fromfile(inputs / f"{name}.{dtype}", dtype) for name in ("x", "y", "logits"))
    arrays = (x, y, logits.reshape(-1, SOFTMAX_COLUMNS))
    rows = []
    for name, exact in exact_results(*arrays).items():
        for folder in outputs:
            actual = np.fromfile(folder / f"{name}.{dtype}", dtype)
            error = ulps(actual, exact)
            row = {"cpu": folder.name, "kernel": name, "dtype": dtype, "error": float(error.max())}
            rows.append(row)
    return rows


def main(inputs: Path, *outputs: Path) -> None:
    np.seterr(all="ignore")
    if outputs:
        print(json.dumps([row for dtype in DTYPES for row in judge(inputs, list(outputs), dtype)]))
    else:
        for dtype in DTYPES:
            write_inputs(inputs, dtype)


main(*map(Path, sys.argv[1:]))
