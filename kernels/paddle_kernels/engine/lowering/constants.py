"""Operators that make a tensor from numbers and shapes."""

import numpy as np

from ..nodes import Node, Size, cast, constant, expand, for_plan, reshape, shape_of
from .declarations import lowers
from .operands import Operands, require


def fill_value(op: Operands, dtype: str) -> Node:
    if not isinstance(op.arguments.get("value", 0), int | float):
        return cast(reshape(op.any_tensor("value"), []), dtype)
    text = op.get("str_value", "")
    value = op.number("value", 0) if text == "" else float(text)
    require(dtype.startswith("float") or abs(value) <= 2**53, "its value is not exact as a float")
    return constant(value, dtype)


@lowers(json="full_with_tensor(value shape; dtype)")
@lowers(
    json="full(; shape value dtype place)",
    pdmodel="fill_constant(ValueTensor:value ShapeTensor:shape ShapeTensorList[]:shape;"
    " dtype shape value str_value place_type)",
)
def full(op: Operands) -> Node:
    shape = op.integers("shape")
    return expand(fill_value(op, op.dtype()), shape, op.length_of(shape))


@lowers(json="full_like(x value; dtype place)", pdmodel="fill_any_like(X; value dtype)")
def full_like(op: Operands) -> Node:
    x = op.any_tensor()
    dtype = x.dtype if op.get("dtype", -1) == -1 else op.dtype()
    return expand(fill_value(op, dtype), shape_of(x), x.rank)


@lowers(json="full_int_array(; value dtype place)")
def full_int_array(op: Operands) -> Node:
    return constant(op.get("value"), op.dtype())


@lowers(json="assign_value_(output; shape dtype values place)")
@lowers(
    json="assign_value(; shape dtype values place)",
    pdmodel="assign_value(!ValuesTensor; shape dtype values fp32_values int32_values int64_values)",
)
def assign_value(op: Operands) -> Node:
    # Paddle 2 had a list for each type.
    names = ("values", "fp32_values", "int32_values", "int64_values")
    values = [value for name in names for value in op.get(name, [])]
    return constant(np.array(values, op.dtype()).reshape(op.numbers("shape")))


@lowers(json="shape shape64(input:x)", pdmodel="shape(Input:x)")
def shape(op: Operands) -> Node:
    return cast(shape_of(op.any_tensor()), "int64" if op.kind == "shape64" else "int32")


@lowers(json="arange(start end step; dtype place)")
def arange(op: Operands) -> Node:
    names = ("start", "end", "step")
    if all(map(op.is_constant, names)):
        # Some exports give whole numbers as floats.
        numbers = [op.number(name) for name in names]
        require(all(abs(n) < 1 << 24 and n == int(n) for n in numbers), "its bounds are fractions")
        require(numbers[2] > 0 and numbers[1] >= numbers[0], "it does not rise")
        bounds = for_plan([int(number) for number in numbers])
    else:
        bounds = for_plan(reshape(op.integers(*names), [Size(3)]))
    return cast(Node("Range", [bounds], 1), op.dtype())
