"""The engine's own operators. The C++ class that `kind` names reads a node's fields by key."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .formats.graph import Variable

# numpy's arrays.
Array = Any
# Those of a model's tensors. src/engine/types.h also has the float16 of precision.py.
TYPES = ("float32", "int32", "int64", "bool")
# A slice's end that is beyond every size.
TO_THE_END = 1 << 62


class Epilogue(NamedTuple):
    """activation(x) * scale + shift. `a` and `b` are the activation's parameters."""

    activation: str = "none"
    a: float = 0.0
    b: float = 0.0
    scale: float = 1.0
    shift: float = 0.0


class Window(NamedTuple):
    kernel: int
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0
    same: bool = False


class Size(NamedTuple):
    """A factor, times the sizes that a reshape's input has along some axes."""

    factor: int
    axes: tuple[int, ...] = ()


@dataclass(eq=False)
class Node:
    kind: str
    inputs: list["Node"]
    rank: int
    fields: dict[str, Any] = field(default_factory=dict)
    # By default, that of the first input.
    dtype: str = ""
    # Paddle's operators that it stands for.
    origins: list[str] = field(default_factory=list)
    # Its elements follow from the shapes of the inputs, so they are known when a plan is made.
    is_static: bool = False
    # Its elements decide a shape, so a plan reads them.
    is_read_by_plan: bool = False

    def __post_init__(self) -> None:
        self.dtype = self.dtype or self.inputs[0].dtype
        if self.inputs:
            self.is_static |= all(one.is_static for one in self.inputs)


@dataclass(eq=False)
class Input(Node):
    # The body of a Scan has inputs that are no variables of the model.
    variable: Variable | None = None


@dataclass(eq=False)
class Constant(Node):
    values: Array = None


@dataclass(eq=False)
class Part(Node):
    """One output of a node that has several."""

    index: int = 0


@dataclass(eq=False)
class Fusing(Node):
    """A node that can apply an epilogue before it stores its result."""

    epilogue: Epilogue = field(default=Epilogue())
    # It takes a residual as the input with this index.
    residual_index: int | None = None


@dataclass(eq=False)
class Weighted(Fusing):
    """A product with constant weights, and a scale and a bias for each output channel."""

    weights: Array = None
    # None stands for ones, and for zeros.
    scale: Array = None
    bias: Array = None
    channels: int = 0
    channel_axis: int = 1
    # Weights that several layers use are packed once, and so cannot take one layer's scale.
    is_shared: bool = False


def constant(values: Any, dtype: str | None = None) -> Constant:
    values = np.asarray(values, dtype)
    return Constant("Constant", [], values.ndim, {}, values.dtype.name, [], True, values=values)


def parts_of(node: Node, ranks: Sequence[int]) -> list[Node]:
    node.fields["outputs"] = len(ranks)
    return [Part("Part", [node], rank, index=index) for index, rank in enumerate(ranks)]


def broadcasting(kind: str, inputs: Sequence[Node], dtype: str, **fields: Any) -> Node:
    return Node(kind, [*inputs], max(node.rank for node in inputs), fields, dtype)


def elementwise(op: str, *inputs: Node, epilogue: Epilogue | None = None) -> Fusing:
    """x op y + addend."""
    rank = max(node.rank for node in inputs)
    node = Fusing("Elementwise", [*inputs], rank, {"op": op}, epilogue=epilogue or Epilogue())
    node.residual_index = 2 if op == "multiply" else None
    return node


def activate(x: Node, *epilogue: Any, **named: float) -> Fusing:
    return elementwise("first", x, epilogue=Epilogue(*epilogue, **named))  # type: ignore[arg-type]


def cast(x: Node, dtype: str) -> Node:
    return x if x.dtype == dtype else Node("Cast", [x], x.rank, {"type": dtype}, dtype)


def transpose(x: Node, order: Sequence[int]) -> Node:
    return Node("Transpose", [x], x.rank, {"order": [*order]})


def concat(parts: Sequence[Node], axis: int) -> Node:
    return Node("Concat", [*parts], parts[0].rank, {"axis": axis}) if parts[1:] else parts[0]


def split(x: Node, axis: int, sections: list[int]) -> list[Node]:
    node = Node("Split", [x], x.rank, {"axis": axis, "sections": sections})
    return parts_of(node, [x.rank] * len(sections))


def shape_of(x: Node) -> Node:
    return Node("ShapeOf", [x], 1, {}, "int64", is_static=True)


def for_plan(integers: Node | Sequence[int]) -> Node:
    node = integers if isinstance(integers, Node) else constant(integers, "int64")
    node.is_read_by_plan = True
    return node


def sliced(
    x: Node,
    axes: list[int],
    starts: Node | list[int],
    ends: Node | list[int],
    steps: list[int] | None = None,
) -> Node:
    fields = {"axes": axes, "steps": steps or [1] * len(axes)}
    return Node("Slice", [x, for_plan(starts), for_plan(ends)], x.rank, fields)


def expand(x: Node, shape: Node | list[int], rank: int) -> Node:
    return Node("Expand", [x, for_plan(shape)], rank, {"rank": rank})


def pad(x: Node, before: list[int], after: list[int], mode: str, value: float = 0) -> Node:
    fields = {"mode": mode, "before": before, "after": after, "order": []}
    return Node("Pad", [x, constant(value, x.dtype)], x.rank, fields)


def reshape(x: Node, sizes: Sequence[Size]) -> Node:
    return Node("Reshape", [x], len(sizes), {"sizes": [*sizes]})


def reshape_to(x: Node, shape: Node, rank: int) -> Node:
    return Node("Reshape", [x, for_plan(shape)], rank, {"sizes": [Size(0)] * rank})


def sizes_of(x: Node, first: int = 0, end: int | None = None) -> list[Size]:
    return [Size(1, (axis,)) for axis in range(x.rank)[first:end]]


def flatten(x: Node, first: int, end: int) -> Node:
    joined = Size(1, tuple(range(first, end)))
    return reshape(x, [*sizes_of(x, 0, first), joined, *sizes_of(x, end)])


def squeeze(x: Node, axes: Sequence[int]) -> Node:
    """A run is refused unless each of the axes has the size 1."""
    return reshape(x, [size for axis, size in enumerate(sizes_of(x)) if axis not in axes])


def unsqueeze(x: Node, *axes: int) -> Node:
    """Each axis counts in the shape that those before it have made."""
    sizes = sizes_of(x)
    for axis in axes:
        sizes.insert(axis % (len(sizes) + 1), Size(1))
    return reshape(x, sizes)


def reachable(results: Sequence[Node], seen: dict[Node, None]) -> list[Node]:
    """Adds the nodes that these need to `seen`, each after its inputs. Returns the new ones."""
    new, pending = [], list(results)[::-1]
    while pending:
        if missing := [one for one in pending[-1].inputs if one not in seen]:
            pending += missing[::-1]
        elif (node := pending.pop()) not in seen:
            seen[node] = None
            new.append(node)
    return new
