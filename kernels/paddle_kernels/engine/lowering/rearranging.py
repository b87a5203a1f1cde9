"""Operators that move elements, and compute none."""

from ..nodes import Node, transpose
from ..sizes import Measure, joined, measuring, reshape, sizes_of
from .folding import axes_of
from .scope import Operands, lowers, require


def without_axes(x: Node, axes: list[int]) -> Node:
    return reshape(x, [size for axis, size in enumerate(sizes_of(x)) if axis not in axes])


@lowers("reshape")
def reshape_to(op: Operands) -> Node:
    sizes = op.sizes("shape")
    require(sum(size.factor < 0 for size in sizes) < 2, "it leaves two sizes open")
    return reshape(op.tensor(), sizes)


@lowers("flatten")
def flatten(op: Operands) -> Node:
    x = op.tensor()
    first, end = op.axis("start_axis", x.rank), op.axis("stop_axis", x.rank) + 1
    require(first < end, "its axes are the wrong way round")
    return reshape(x, [*sizes_of(x, 0, first), joined(sizes_of(x, first, end)), *sizes_of(x, end)])


def squeezed_axes(op: Operands, rank: int) -> list[int]:
    return op.axes("axes" if op.has("axes") else "axis", rank)


def may_keep_an_axis(op: Operands) -> bool:
    """A model declares that squeeze removes a dynamic axis. A run keeps it unless its size is 1."""
    shape = op.op.arguments["x"].shape or ()
    return any(shape[axis] < 0 for axis in squeezed_axes(op, len(shape)) or range(len(shape)))


@lowers("squeeze")
def squeeze(op: Operands) -> Node:
    x = op.tensor()
    axes = squeezed_axes(op, x.rank)
    require(axes, "it names no axes")
    return without_axes(x, axes)


def with_new_axes(x: Node, axes: list[int]) -> Node:
    sizes = sizes_of(x)
    for axis in axes:
        require(-len(sizes) - 1 <= axis <= len(sizes), "its axis is out of range")
        sizes.insert(axis % (len(sizes) + 1), Measure(1))
    return reshape(x, sizes)


@lowers("unsqueeze")
def unsqueeze(op: Operands) -> Node:
    return with_new_axes(op.tensor(), axes_of(op))


@lowers("transpose")
def transpose_by(op: Operands) -> Node:
    x = op.tensor()
    order = op.axes("perm" if op.has("perm") else "axis", x.rank)
    require(sorted(order) == list(range(x.rank)), "it does not name each axis once")
    return transpose(x, order)


@lowers("channel_shuffle")
def channel_shuffle(op: Operands) -> Node:
    x = op.tensor()
    require(x.rank == 4, "its input is no image")
    axis = 3 if op.channels_last else 1
    sizes, order = sizes_of(x), list(range(5))
    sizes[axis : axis + 1] = Measure(op.number("groups")), Measure(-1)
    order[axis : axis + 2] = axis + 1, axis
    return reshape(transpose(reshape(x, sizes), order), sizes_of(x))


@lowers("slice")
def slice_of(op: Operands) -> Node:
    x = op.tensor()
    for bounds in zip(op.axes("axes", x.rank), op.sizes("starts"), op.sizes("ends"), strict=True):
        x = measuring("Slice", x, x.rank, [*bounds])
    dropped = op.axes("decrease_axis", x.rank, [])
    return without_axes(x, dropped) if dropped else x


@lowers("split", "split_with_num")
def split(op: Operands) -> list[Node]:
    x = op.tensor()
    axis, sections = op.axis("axis", x.rank), op.numbers("sections", [])
    require(sections.count(-1) < 2 and min(sections, default=0) >= -1, "its sections are unusual")
    sections = sections or [-1] * op.number("num")
    return [Node("SplitPart", [x], x.rank, (axis, i, sections)) for i in range(len(sections))]


def join(parts: list[Node], axis: int) -> Node:
    require(len({part.rank for part in parts}) == 1, "its inputs differ in their number of axes")
    return Node("Concat", parts, parts[0].rank, (axis,))


@lowers("concat")
def concat(op: Operands) -> Node:
    parts = op.tensors()
    return join(parts, op.axis("axis", parts[0].rank))


@lowers("stack")
def stack(op: Operands) -> Node:
    parts = op.tensors()
    axis = op.axis("axis", parts[0].rank + 1)
    return join([with_new_axes(part, [axis]) for part in parts], axis)
