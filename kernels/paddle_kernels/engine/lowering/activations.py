"""Functions of one element."""

from ..nodes import Node, activate, elementwise
from .declarations import lowers
from .operands import Operands, require

# The vector loop is no faster than the C library beyond this.
LARGEST_EXPONENT = 16


@lowers("abs cos exp floor log relu rsqrt sigmoid silu sin sqrt tanh(X)")
def plain(op: Operands) -> Node:
    return activate(op.tensor(), op.kind)


@lowers(json="swish(x)", pdmodel="swish(X; beta=1)")
def swish(op: Operands) -> Node:
    return activate(op.tensor(), "silu")


@lowers("gelu(X; approximate)")
def gelu(op: Operands) -> Node:
    return activate(op.tensor(), "gelu_tanh" if op.get("approximate", False) else "gelu")


@lowers(json="relu6(x)", pdmodel="relu6(X; threshold=6)")
def relu6(op: Operands) -> Node:
    return activate(op.tensor(), "clip", 0, 6)


@lowers(json="clip(x min max)", pdmodel="clip(X Min Max; min max)")
def clip(op: Operands) -> Node:
    low, high = op.number("min"), op.number("max")
    require(low <= high, "its bounds are the wrong way round")
    return activate(op.tensor(), "clip", low, high)


@lowers(json="hardswish(x)", pdmodel="hard_swish(X; threshold=6 scale=6 offset=3)")
def hardswish(op: Operands) -> Node:
    return activate(op.tensor(), "six_hardswish", scale=1 / 6)


@lowers(json="hardsigmoid(x; slope offset)", pdmodel="hard_sigmoid(X; slope offset)")
def hardsigmoid(op: Operands) -> Node:
    line = activate(op.tensor(), scale=op.number("slope"), shift=op.number("offset"))
    return activate(line, "clip", 0, 1)


@lowers(json="leaky_relu(x; negative_slope:alpha)", pdmodel="leaky_relu(X; alpha)")
def leaky_relu(op: Operands) -> Node:
    slope = op.number("alpha")
    require(0 < slope <= 1, "its slope is not between 0 and 1")
    return activate(op.tensor(), "leaky_relu", slope)


@lowers("square(X)")
@lowers(json="pow(x; y:factor)", pdmodel="pow(X FactorTensor:factor; factor)")
def power(op: Operands) -> Node:
    x, exponent = op.tensor(), op.number("factor", 2 if op.kind == "square" else None)
    require(0 < abs(exponent) <= LARGEST_EXPONENT, f"its exponent is {exponent}")
    return elementwise("multiply", x, x) if exponent == 2 else activate(x, "pow", exponent)
