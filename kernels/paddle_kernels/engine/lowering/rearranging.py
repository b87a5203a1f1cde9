"""Operators that move elements, and compute none."""

from .. import nodes
from ..nodes import Constant, Node, Size
from .declarations import lowers
from .operands import MOST_AXES, Operands, require

# Each row of a border that mirrors or repeats the image is a step of its own.
WIDEST_COPIED_BORDER = 64


@lowers(json="reshape(x shape)", pdmodel="reshape2(X Shape ShapeTensor[]:shape; shape)")
def reshape(op: Operands) -> Node:
    x, shape = op.any_tensor(), op.integers("shape")
    if isinstance(shape, Constant):
        return nodes.reshape(x, [Size(size) for size in shape.values.tolist()])
    return nodes.reshape_to(x, shape, op.length_of(shape))


@lowers(
    json="flatten(x; start_axis stop_axis)",
    pdmodel="flatten_contiguous_range(X; start_axis stop_axis)",
)
def flatten(op: Operands) -> Node:
    x = op.any_tensor()
    first, end = op.axis("start_axis", x.rank), op.axis("stop_axis", x.rank) + 1
    require(first < end, "its axes are the wrong way round")
    return nodes.flatten(x, first, end)


@lowers(json="squeeze(x axis)", pdmodel="squeeze2(X; axes:axis)")
def squeeze(op: Operands) -> Node:
    x = op.any_tensor()
    axes = op.axes("axis", x.rank)
    require(axes, "it names no axes")
    # Paddle pads an image as a volume of depth 1. Without that detour, a convolution can do it.
    if x.kind == "Pad" and (volume := x.inputs[0]).kind == "Reshape" and len(axes) == 1:
        image, before, after = volume.inputs[0], [*x.fields["before"]], [*x.fields["after"]]
        is_detour = volume.fields == nodes.unsqueeze(image, *axes).fields
        if is_detour and before.pop(axes[0]) == after.pop(axes[0]) == 0:
            return nodes.pad(image, before, after, x.fields["mode"], x.inputs[1].values)  # type: ignore[attr-defined]
    return nodes.squeeze(x, axes)


@lowers(
    json="unsqueeze(x axis)",
    pdmodel="unsqueeze2(X AxesTensor:axis AxesTensorList[]:axis; axes:axis)",
)
def unsqueeze(op: Operands) -> Node:
    x, axes = op.any_tensor(), op.numbers("axis")
    fits = (-rank - 1 <= axis <= rank for rank, axis in enumerate(axes, x.rank))
    require(all(fits), "its axis is out of range")
    return nodes.unsqueeze(x, *axes)


@lowers(json="transpose(x; perm)", pdmodel="transpose2(X; axis:perm data_format)")
def transpose(op: Operands) -> Node:
    x = op.any_tensor()
    order = op.axes("perm", x.rank)
    require(len(order) == x.rank, "it does not name each axis")
    return nodes.transpose(x, order)


@lowers("channel_shuffle(X; groups data_format)")
def channel_shuffle(op: Operands) -> Node:
    x, groups = op.tensor(), op.number("groups")
    require(x.rank == 4 and groups > 0, "its input is no image, or it has no groups")
    axis = 3 if op.channels_last() else 1
    sizes, order = nodes.sizes_of(x), list(range(5))
    sizes[axis : axis + 1] = Size(groups), Size(-1)
    order[axis : axis + 2] = axis + 1, axis
    return nodes.flatten(nodes.transpose(nodes.reshape(x, sizes), order), axis, axis + 2)


@lowers(json="strided_slice(x starts ends strides; axes)")
@lowers(
    json="slice(input:x starts ends; axes infer_flags decrease_axis)",
    pdmodel="slice(Input:x StartsTensor:starts EndsTensor:ends StartsTensorList[]:starts"
    " EndsTensorList[]:ends; axes starts ends infer_flags decrease_axis)",
)
def slice_of(op: Operands) -> Node:
    x, starts, ends = op.any_tensor(), op.integers("starts"), op.integers("ends")
    axes = op.axes("axes", x.rank)
    steps = op.numbers("strides", [1] * len(axes))
    require(len(steps) == len(axes) and min(steps, default=1) > 0, "it steps backwards")
    if isinstance(starts, Constant) and isinstance(ends, Constant):
        wraps = ((starts.values == -1) & (ends.values == 0)).any()
        require(not wraps, "Paddle has a rule of its own for a slice from -1 to 0")
    out, dropped = nodes.sliced(x, axes, starts, ends, steps), op.axes("decrease_axis", x.rank, [])
    return nodes.squeeze(out, dropped) if dropped else out


@lowers(json="split_with_num(x axis; num)")
@lowers(
    json="split(x sections axis)",
    pdmodel="split(X AxisTensor:axis SectionsTensorList[]:sections; sections num axis)",
)
def split(op: Operands) -> list[Node]:
    x, sections = op.any_tensor(), op.numbers("sections", [])
    require(sections.count(-1) < 2 and min(sections, default=0) >= -1, "its sections are unusual")
    require(not (sections and op.number("num", 0)), "it has both sections and a number of them")
    return nodes.split(x, op.axis("axis", x.rank), sections or [-1] * op.number("num"))


@lowers(json="concat(x[] axis)", pdmodel="concat(X[] AxisTensor:axis; axis)")
def concat(op: Operands) -> Node:
    parts = op.tensors()
    return nodes.concat(parts, op.axis("axis", parts[0].rank))


@lowers(json="stack(x[]; axis)", pdmodel="stack(X[]; axis) -> Y")
def stack(op: Operands) -> Node:
    parts = op.tensors()
    axis = op.axis("axis", parts[0].rank + 1)
    return nodes.concat([nodes.unsqueeze(part, axis) for part in parts], axis)


@lowers(json="expand(x shape)", pdmodel="expand_v2(X Shape expand_shapes_tensor[]:shape; shape)")
def expand(op: Operands) -> Node:
    x, shape = op.any_tensor(), op.integers("shape")
    require(op.length_of(shape) >= x.rank, "its shape has too few axes")
    return nodes.expand(x, shape, op.length_of(shape))


@lowers(
    json="tile(x repeat_times)",
    pdmodel="tile(X RepeatTimes:repeat_times repeat_times_tensor[]:repeat_times; repeat_times)",
)
def tile(op: Operands) -> Node:
    x, repeats = op.any_tensor(), op.numbers("repeat_times")
    require(min(repeats) > 0 and x.rank <= MOST_AXES, "its repeats are unusual")
    x = nodes.unsqueeze(x, *[0] * (len(repeats) - x.rank))
    for axis, count in enumerate(repeats, x.rank - len(repeats)):
        if count > 1:
            shape = [count if i == axis else -1 for i in range(x.rank + 1)]
            x = nodes.flatten(
                nodes.expand(nodes.unsqueeze(x, axis), shape, len(shape)), axis, axis + 2
            )
    return x


@lowers(json="pad(x pad_value; paddings)", pdmodel="pad(X; paddings pad_value)")
@lowers(
    json="pad3d(x paddings; mode pad_value data_format)",
    pdmodel="pad3d(X Paddings; paddings mode value:pad_value data_format)",
)
def pad(op: Operands) -> Node:
    x, widths, mode = op.tensor(), op.numbers("paddings"), op.get("mode", "constant")
    before, after = widths[::2], widths[1::2]
    if op.kind == "pad3d":
        # Its widths run from the last axis of the image to the first.
        leading = 1 if op.channels_last("NDHWC", "NCDHW") else 2
        before, after = ([0] * leading + one[::-1] + [0] * (2 - leading) for one in (before, after))
    require(len(before) == len(after) == x.rank and min(widths) >= 0, "its widths are unusual")
    require(mode in ("constant", "reflect", "replicate", "circular"), f"its mode is {mode}")
    require(mode == "constant" or max(widths) <= WIDEST_COPIED_BORDER, "its border is wide")
    return nodes.pad(x, before, after, mode, op.number("pad_value", 0))
