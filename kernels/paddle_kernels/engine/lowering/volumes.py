"""Convolution and pooling in three dimensions, made of the two-dimensional nodes.

A volume is a stack of frames, [batch, depth, channels, height, width]. A convolution is a sum of
one over the frames for each tap along the depth, so it gets their fast methods too.
"""

import functools
from collections.abc import Callable

from .. import nodes
from ..nodes import TO_THE_END, Node, Window
from .declarations import Rule, lowers
from .operands import Operands, require
from .windows import (
    CONVOLUTION,
    POOLING,
    convolve,
    pool,
    pooling_windows_of,
    transposed_windows_of,
    windows_of,
)

SWAP_DEPTH_AND_CHANNELS = [0, 2, 1, 3, 4]


def on_frames(rule: Callable[[Operands, Node], Node]) -> Rule:
    @functools.wraps(rule)
    def in_any_layout(op: Operands) -> Node:
        x = op.tensor()
        require(x.rank == 5, "its input is no volume")
        # The transposed convolution names its layouts as if it had two dimensions.
        names = ("NHWC", "NCHW") if op.kind == "conv3d_transpose" else ("NDHWC", "NCDHW")
        there, back = ([0, 1, 4, 2, 3], [0, 1, 3, 4, 2])
        if not op.channels_last(*names):
            there = back = SWAP_DEPTH_AND_CHANNELS
        return nodes.transpose(rule(op, nodes.transpose(x, there)), back)

    return in_any_layout


def with_empty_frames(frames: Node, before: int, after: int) -> Node:
    """This also makes them channels last, once for all the taps."""
    node = nodes.pad(frames, [0, before, 0, 0, 0], [0, after, 0, 0, 0], "constant")
    node.fields["order"] = [0, 1, 3, 4, 2]
    return node


def trimmed(frames: Node, first: int, last: int, step: int = 1) -> Node:
    return nodes.sliced(frames, [1], [first], [-last or TO_THE_END], [step])


def sizes(x: Node, first: int, end: int) -> Node:
    return nodes.sliced(nodes.shape_of(x), [0], [first], [end])


def as_frames(images: Node, like: Node) -> Node:
    return nodes.reshape_to(images, nodes.concat([sizes(like, 0, 2), sizes(images, 1, 4)], 0), 5)


def with_at_least(frames: Node, count: int) -> Node:
    """Refuses a run on fewer frames. Paddle lets a strided window stick out of those."""
    last = nodes.squeeze(nodes.sliced(frames, [1], [count - 1], [count]), [1])
    return nodes.reshape_to(frames, nodes.concat([sizes(last, 0, 1), sizes(frames, 1, 5)], 0), 5)


def summed(terms: list[Node]) -> Node:
    return functools.reduce(lambda total, term: nodes.elementwise("add", term, total), terms)


@lowers(
    json=f"conv3d(input:x filter; {CONVOLUTION})",
    pdmodel=f"conv3d(Input:x Filter; {CONVOLUTION}) -> Output",
)
@on_frames
def conv3d(op: Operands, frames: Node) -> Node:
    weights = op.finite_weights("filter")
    depth, *windows = windows_of(op, weights.shape[2:], 3)
    if depth.same:
        require(depth.stride == 1, "its padding along the depth depends on the input")
        depth = depth._replace(before=(depth.kernel - 1) // 2, after=depth.kernel // 2)
    frames, terms = with_empty_frames(frames, depth.before, depth.after), []
    if depth.stride > 1:
        frames = with_at_least(frames, (depth.kernel - 1) * depth.dilation + 1)
    for tap in range(depth.kernel):
        later = depth.kernel - 1 - tap
        taken = trimmed(frames, tap * depth.dilation, later * depth.dilation, depth.stride)
        terms.append(convolve(op, nodes.flatten(taken, 0, 2), weights[:, :, tap], windows))
    return as_frames(summed(terms), taken)


@lowers(
    json=f"conv3d_transpose(x filter; output_padding output_size {CONVOLUTION})",
    pdmodel=f"conv3d_transpose(Input:x Filter; output_padding output_size {CONVOLUTION}) -> Output",
)
@on_frames
def conv3d_transpose(op: Operands, frames: Node) -> Node:
    """The output's frames whose place modulo the stride is the same, a phase, use the same taps."""
    weights = op.finite_weights("filter")
    depth, *windows = transposed_windows_of(op, weights.shape[2:], 3)
    reach = (depth.kernel - 1) // depth.stride
    surplus = (reach + 1) * depth.stride - depth.kernel + depth.after
    is_usual = depth.dilation == 1 and depth.kernel >= depth.stride and surplus >= 0
    require(is_usual, "it leaves gaps along the depth")
    frames, phases = with_empty_frames(frames, reach, reach), []
    for phase in range(depth.stride):
        terms = []
        for back, tap in enumerate(range(phase, depth.kernel, depth.stride)):
            taken = trimmed(frames, reach - back, back)
            terms.append(
                convolve(op, nodes.flatten(taken, 0, 2), weights[:, :, tap], windows, True)
            )
        phases.append(nodes.unsqueeze(as_frames(summed(terms), taken), 2))
    return trimmed(nodes.flatten(nodes.concat(phases, 2), 1, 3), depth.before, surplus)


@lowers(json=f"pool3d(x; kernel_size {POOLING})", pdmodel=f"pool3d(X; ksize:kernel_size {POOLING})")
@on_frames
def pool3d(op: Operands, frames: Node) -> Node:
    """Each frame is pooled, and then each pixel along the depth."""
    depth, height, width = pooling_windows_of(op, 3)
    frames = as_frames(pool(op, nodes.flatten(frames, 0, 2), height, width), frames)
    pixels = nodes.flatten(nodes.transpose(frames, SWAP_DEPTH_AND_CHANNELS), 3, 5)
    pooled = pool(op, pixels, depth, Window(1), keeps_width=True)
    shape = nodes.concat([sizes(pooled, 0, 3), sizes(frames, 3, 5)], 0)
    return nodes.transpose(nodes.reshape_to(pooled, shape, 5), SWAP_DEPTH_AND_CHANNELS)
