"""Broadcast arithmetic, and operators that are no more than that in inference."""

from ..nodes import Arithmetic, Constant, Epilogue, Node, activate, constant, elementwise
from ..sizes import Measure, reshape, sizes_of
from .scope import Operands, lowers, require

BINARY = {
    "add": Arithmetic.ADD,
    "divide": Arithmetic.DIVIDE,
    "maximum": Arithmetic.MAX,
    "minimum": Arithmetic.MIN,
    "multiply": Arithmetic.MULTIPLY,
    "subtract": Arithmetic.SUBTRACT,
}


def aligned(x: Node, axis: int, rank: int) -> Node:
    """x, with its first axis at `axis` of a tensor of that rank."""
    extra = rank - axis - x.rank
    require(axis >= 0 and extra >= 0, "its axis is out of range")
    if isinstance(x, Constant):
        return constant(x.values.reshape(x.values.shape + (1,) * extra))
    return reshape(x, sizes_of(x) + [Measure(1)] * extra) if extra else x


@lowers(*BINARY)
def binary(op: Operands) -> Node:
    x, y, kind = op.tensor("x"), op.tensor("y"), BINARY[op.op.kind]
    # Paddle 2 can align the smaller operand at any axis.
    if (axis := op.number("axis", -1)) != -1:
        rank = max(x.rank, y.rank)
        x, y = (x, aligned(y, axis, rank)) if x.rank == rank else (aligned(x, axis, rank), y)
    if isinstance(x, Constant) and kind in (Arithmetic.ADD, Arithmetic.MULTIPLY):
        x, y = y, x
    node = elementwise(kind, x, y)
    if kind == Arithmetic.MULTIPLY:
        node.residual_index = 2
    return node


@lowers("prelu")
def prelu(op: Operands) -> Node:
    x, slopes, mode = op.tensor(), op.weights("y"), op.get("mode")
    require(mode == "all" or (mode == "channel" and x.rank > 1), f"its mode is {mode}")
    if mode == "all":
        return elementwise(Arithmetic.PRELU, x, constant(slopes.reshape(())))
    axis = x.rank - 1 if op.channels_last else 1
    return elementwise(Arithmetic.PRELU, x, aligned(constant(slopes.ravel()), axis, x.rank))


@lowers("scale")
def scale(op: Operands) -> Node:
    factor, bias = op.number("scale"), op.number("bias", 0)
    if op.get("bias_after_scale", True):
        return activate(op.tensor(), Epilogue(scale=factor, shift=bias))
    return activate(activate(op.tensor(), Epilogue(shift=bias)), Epilogue(scale=factor))


@lowers("dropout")
def dropout(op: Operands) -> Node:
    require(op.get("is_test", False), "it is in training mode")
    if op.get("mode", "downgrade_in_infer") == "upscale_in_train":
        return op.tensor()
    return activate(op.tensor(), Epilogue(scale=1 - op.number("p")))


@lowers("assign", "cast")
def identity(op: Operands) -> Node:
    return op.tensor()
