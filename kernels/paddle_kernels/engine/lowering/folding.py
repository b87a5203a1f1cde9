"""Computes constants, and arithmetic on shapes, before the run.

A shape is an array of Sizes, so numpy slices and joins it as it does any constant.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..formats.old_names import DTYPES
from ..nodes import Array
from ..sizes import Size
from .scope import Operands, require

# A larger constant is cheaper for Paddle to fill in than for the engine to keep.
LARGEST_FILL = 1 << 16


def dtype_of(op: Operands) -> str:
    dtype = DTYPES.get(op.get("dtype"), op.get("dtype"))
    require(dtype in DTYPES.values(), "its type is not one that the engine folds")
    return str(dtype)


def full(op: Operands) -> Array:
    shape, text = op.numbers("shape"), op.get("str_value", "")
    require(math.prod(shape) <= LARGEST_FILL, "it is large")
    value = op.number("value") if text == "" else float(text)
    return np.full(shape, np.array(value, dtype_of(op)))


def shape(op: Operands) -> Array:
    variable = op.op.arguments["x"]
    if op.is_known("x"):
        return np.array(op.get("x").shape, "int64")
    return np.array([Size(1, ((variable, axis),)) for axis in range(op.tensor().rank)], object)


def cast(op: Operands) -> Array:
    x, dtype = op.get("x"), dtype_of(op)
    require(x.dtype != object or dtype.startswith("int"), "it turns a size into a fraction")
    return x if x.dtype == object else x.astype(dtype)


def reshape(op: Operands) -> Array:
    x = op.get("x")
    return x.reshape([size or x.shape[axis] for axis, size in enumerate(op.numbers("shape"))])


def axes_of(op: Operands) -> list[int]:
    return op.numbers("axes" if op.has("axes") else "axis")


def unsqueeze(op: Operands) -> Array:
    x = op.get("x")
    for axis in axes_of(op):
        x = np.expand_dims(x, axis)
    return x


def slice_of(op: Operands) -> Array:
    x = op.get("x")
    require(op.numbers("axes") == [0] and x.ndim == 1, "it slices more than a list of sizes")
    part = x[op.number("starts") : op.number("ends")]
    return part.reshape(()) if op.numbers("decrease_axis", []) else part


def scale(op: Operands) -> Array:
    x, factor = op.get("x"), op.number("scale")
    whole = x.dtype.kind in "iO" and factor == int(factor) and op.number("bias", 0) == 0
    require(whole, "it is not a whole multiple")
    return np.asarray(x * int(factor), x.dtype)


def multiply(op: Operands) -> Array:
    x, y = op.get("x"), op.get("y")
    require(x.dtype.kind in "iO" and y.dtype.kind in "iO" and y.size == 1, "it is not on sizes")
    return np.asarray(x * y)


FOLDS: dict[str, Callable[[Operands], Any]] = {
    "assign": lambda op: op.get("x"),
    "cast": cast,
    "concat": lambda op: np.concatenate(op.get("x"), op.number("axis")),
    "full": full,
    "full_int_array": lambda op: np.array(op.numbers("value"), "int64"),
    "list": lambda op: op.items("x"),
    "multiply": multiply,
    "parameter": lambda op: op.resolve(op.op.results[0], "value"),
    "reshape": reshape,
    "scale": scale,
    "shape": shape,
    "slice": slice_of,
    "stack": lambda op: np.stack(op.get("x"), op.number("axis")),
    "unsqueeze": unsqueeze,
}
