"""The engine's own operators. `fields` lists what the C++ node of the same name reads."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from .formats.graph import Variable

# numpy's arrays.
Array = Any


# src/tiles.h has the same numbers as these two, and src/loops.h as the third.
class Activation(IntEnum):
    NONE = 0
    RELU = 1
    CLIP = 2
    SIX_HARDSWISH = 3
    LEAKY_RELU = 4
    SIGMOID = 5
    SILU = 6
    GELU = 7
    GELU_TANH = 8
    TANH = 9
    EXP = 10
    SQRT = 11


class Arithmetic(IntEnum):
    FIRST = 0
    ADD = 1
    SUBTRACT = 2
    MULTIPLY = 3
    DIVIDE = 4
    MAX = 5
    MIN = 6
    PRELU = 7


class Pooling(IntEnum):
    MAX = 0
    AVERAGE_WITH_PADDING = 1
    AVERAGE_WITHOUT_PADDING = 2


class Epilogue(NamedTuple):
    """activation(x) * scale + shift. `a` and `b` are the activation's parameters."""

    activation: Activation = Activation.NONE
    a: float = 0.0
    b: float = 0.0
    scale: float = 1.0
    shift: float = 0.0

    def fields(self) -> tuple[Any, ...]:
        return self.activation, *map(float, self[1:])


class Window(NamedTuple):
    kernel: int
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0
    same: bool = False


@dataclass(eq=False)
class Node:
    """A node with nothing to fuse."""

    kind: str
    inputs: list["Node"]
    rank: int
    settings: tuple[Any, ...] = ()
    # Paddle's operators that it stands for.
    origins: list[str] = field(default_factory=list)

    def fields(self) -> tuple[Any, ...]:
        return self.settings


@dataclass(eq=False)
class Input(Node):
    variable: Variable = field(kw_only=True)


@dataclass(eq=False)
class Constant(Node):
    values: Array = field(kw_only=True)

    def fields(self) -> tuple[Any, ...]:
        return list(self.values.shape), self.values


@dataclass(eq=False)
class Fusing(Node):
    """A node that can apply an epilogue before it stores its result."""

    epilogue: Epilogue = field(default=Epilogue(), kw_only=True)
    # It takes a residual as the input with this index.
    residual_index: int | None = field(default=None, kw_only=True)

    def fields(self) -> tuple[Any, ...]:
        return *self.settings, self.epilogue.fields()


@dataclass(eq=False)
class Elementwise(Fusing):
    """x op y + addend."""

    op: Arithmetic = field(kw_only=True)

    def fields(self) -> tuple[Any, ...]:
        return self.op, self.epilogue.fields()


@dataclass(eq=False, kw_only=True)
class Weighted(Fusing):
    """A product with constant weights, and a scale and a bias for each output channel."""

    weights: Array
    scale: Array
    bias: Array
    channel_axis: int
    # Settings that come after the epilogue.
    layout: tuple[Any, ...] = ()

    def fields(self) -> tuple[Any, ...]:
        return *super().fields(), *self.layout, self.weights, self.scale, self.bias


def constant(values: Array) -> Constant:
    return Constant("Constant", [], values.ndim, values=values)


def elementwise(op: Arithmetic, *inputs: Node, epilogue: Epilogue | None = None) -> Elementwise:
    rank = max(node.rank for node in inputs)
    return Elementwise("Elementwise", [*inputs], rank, op=op, epilogue=epilogue or Epilogue())


def activate(x: Node, epilogue: Epilogue) -> Elementwise:
    return elementwise(Arithmetic.FIRST, x, epilogue=epilogue)


def transpose(x: Node, order: list[int]) -> Node:
    return Node("Transpose", [x], x.rank, (order,))
