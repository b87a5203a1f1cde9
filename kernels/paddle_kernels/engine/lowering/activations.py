"""Functions of one element."""

from ..nodes import Activation, Arithmetic, Epilogue, Node, activate, elementwise
from .scope import Operands, lowers, require

PLAIN = {
    "exp": Activation.EXP,
    "relu": Activation.RELU,
    "sigmoid": Activation.SIGMOID,
    "silu": Activation.SILU,
    "sqrt": Activation.SQRT,
    "swish": Activation.SILU,
    "tanh": Activation.TANH,
}


def require_usual(op: Operands, **usual: float) -> None:
    """Paddle 2 let a model change these."""
    for name, value in usual.items():
        require(op.number(name, value) == value, f"its {name} is not {value}")


@lowers(*PLAIN)
def plain(op: Operands) -> Node:
    require_usual(op, beta=1)
    return activate(op.tensor(), Epilogue(PLAIN[op.op.kind]))


@lowers("gelu")
def gelu(op: Operands) -> Node:
    kind = Activation.GELU_TANH if op.get("approximate", False) else Activation.GELU
    return activate(op.tensor(), Epilogue(kind))


@lowers("relu6")
def relu6(op: Operands) -> Node:
    require_usual(op, threshold=6)
    return activate(op.tensor(), Epilogue(Activation.CLIP, 0, 6))


@lowers("clip")
def clip(op: Operands) -> Node:
    low, high = op.number("min"), op.number("max")
    require(low <= high, "its bounds are the wrong way round")
    return activate(op.tensor(), Epilogue(Activation.CLIP, low, high))


@lowers("hardswish")
def hardswish(op: Operands) -> Node:
    require_usual(op, threshold=6, scale=6, offset=3)
    return activate(op.tensor(), Epilogue(Activation.SIX_HARDSWISH, scale=1 / 6))


@lowers("hardsigmoid")
def hardsigmoid(op: Operands) -> Node:
    line = activate(op.tensor(), Epilogue(scale=op.number("slope"), shift=op.number("offset")))
    return activate(line, Epilogue(Activation.CLIP, 0, 1))


@lowers("leaky_relu")
def leaky_relu(op: Operands) -> Node:
    slope = op.number("alpha" if op.has("alpha") else "negative_slope")
    require(0 < slope <= 1, "its slope is not between 0 and 1")
    return activate(op.tensor(), Epilogue(Activation.LEAKY_RELU, slope))


@lowers("square", "pow")
def square(op: Operands) -> Node:
    require(
        op.op.kind == "square" or op.number("factor" if op.has("factor") else "y") == 2,
        "it is no square",
    )
    return elementwise(Arithmetic.MULTIPLY, op.tensor(), op.tensor())
