"""Convolution, pooling and resizing."""

import functools
from collections.abc import Callable

import numpy as np

from ..nodes import Array, Node, Pooling, Weighted, Window, transpose
from ..sizes import Measure, measuring
from .scope import Operands, Rule, lowers, require

# No real model comes near this, and below it no product of sizes can overflow.
LARGEST_SETTING = 1 << 10


def on_images(rule: Callable[[Operands, Node], Node]) -> Rule:
    """The rule sees NCHW. A transpose only changes strides, so NHWC costs nothing."""

    @functools.wraps(rule)
    def in_any_layout(op: Operands) -> Node:
        x = op.tensor()
        require(x.rank == 4, "its input is no image")
        if op.channels_last:
            return transpose(rule(op, transpose(x, [0, 3, 1, 2])), [0, 2, 3, 1])
        return rule(op, x)

    return in_any_layout


def windows_of(op: Operands, kernel: list[int]) -> list[Window]:
    strides, dilations = op.numbers("strides"), op.numbers("dilations", [1, 1])
    paddings, algorithm = op.numbers("paddings"), op.get("padding_algorithm", "EXPLICIT")
    if algorithm != "EXPLICIT":
        paddings = [0, 0]
    if len(paddings) == 2:
        paddings = [paddings[0], paddings[0], paddings[1], paddings[1]]
    counts = [*kernel, *strides, *dilations]
    sound = len(counts) == 6 and len(paddings) == 4 and min(counts) > 0 and min(paddings) >= 0
    require(sound and max(counts + paddings) <= LARGEST_SETTING, "its window is unusual")
    same = algorithm == "SAME"
    befores, afters = paddings[::2], paddings[1::2]
    return [
        Window(kernel[i], strides[i], 1 if same else dilations[i], befores[i], afters[i], same)
        for i in (0, 1)
    ]


def filter_of(op: Operands) -> tuple[Array, int]:
    weights, groups = op.weights("y"), op.number("groups", 1)
    require(
        weights.ndim == 4 and groups > 0 and len(weights) % groups == 0, "its filter is unusual"
    )
    require(not op.has("bias"), "it has a bias of its own")
    return weights, groups


def convolution(
    kind: str, x: Node, weights: Array, channels: tuple[int, int, int], windows: list[Window]
) -> Node:
    """`channels` are the input's, the output's, and the number of groups."""
    return Weighted(
        kind,
        [x],
        4,
        (*channels, *windows),
        weights=weights,
        scale=np.ones(channels[1]),
        bias=np.zeros(channels[1]),
        channel_axis=1,
        residual_index=1 if kind == "DenseConvolution" else None,
    )


@lowers("conv2d")
@on_images
def conv2d(op: Operands, x: Node) -> Node:
    weights, groups = filter_of(op)
    outputs, depth, *kernel = weights.shape
    kind = "DepthwiseConvolution" if depth == 1 and 1 < groups == outputs else "DenseConvolution"
    return convolution(kind, x, weights, (depth * groups, outputs, groups), windows_of(op, kernel))


@lowers("conv2d_transpose")
@on_images
def conv2d_transpose(op: Operands, x: Node) -> Node:
    weights, groups = filter_of(op)
    inputs, columns, *kernel = weights.shape
    windows, extras = windows_of(op, kernel), op.numbers("output_padding", []) or [0, 0]
    require(not op.flat("output_size", []), "it has a fixed output size")
    require(not windows[0].same, "its padding is SAME")
    for i, extra in enumerate(extras):
        require(0 <= extra < windows[i].stride, "its output padding is unusual")
        windows[i] = windows[i]._replace(after=windows[i].after - extra)
    channels = inputs, columns * groups, groups
    return convolution("TransposedConvolution", x, weights, channels, windows)


@lowers("pool2d")
@on_images
def pool2d(op: Operands, x: Node) -> Node:
    kind, kernel = op.get("pooling_type"), op.numbers("kernel_size")
    require(kind in ("max", "avg"), f"its type is {kind}")
    adaptive, round_up = op.get("adaptive", False), op.get("ceil_mode", False)
    if op.get("global_pooling", False):
        adaptive, kernel = True, [1, 1]
    if kind == "avg" and adaptive and kernel == [1, 1]:
        return Node("Mean", [x], 4, ([2, 3],))
    windows = windows_of(op, kernel)
    for window in windows if not adaptive else []:
        # Paddle's releases differ on such a window.
        reach = max(window.before, window.after) + (window.stride if round_up else 1)
        require(window.kernel >= reach, "a window can lie wholly in the padding")
    average = (
        Pooling.AVERAGE_WITHOUT_PADDING
        if op.get("exclusive", True)
        else Pooling.AVERAGE_WITH_PADDING
    )
    return Node(
        "Pool", [x], 4, (Pooling.MAX if kind == "max" else average, adaptive, round_up, *windows)
    )


@lowers("nearest_interp", "bilinear_interp")
@on_images
def resize(op: Operands, x: Node) -> Node:
    bilinear, corners = op.op.kind == "bilinear_interp", op.get("align_corners")
    require(op.get("interp_method") == op.op.kind.removesuffix("_interp"), "its method is unusual")
    by_tensor = op.has("scale_tensor") or not isinstance(op.op.arguments.get("scale", []), list)
    require(not by_tensor, "its scale is a tensor")
    scales = op.numbers("scale", [])
    given = [op.sizes(name) for name in ("size_list", "out_size") if op.has(name)]
    require(len(given) + bool(scales) < 2, "it has both a size and a scale")
    sizes = given[0] if given else [Measure(op.number(name, 0)) for name in ("out_h", "out_w")]
    usual = len(scales) == 2 and min(scales) > 0 if scales else len(sizes) == 2
    require(usual, "its size is unusual")
    require(scales or all(s.axes or s.factor > 0 for s in sizes), "its output is empty")
    half_pixel = op.number("align_mode", 1) == 0 and not corners
    settings = [bilinear, corners, half_pixel, *map(float, scales or [0, 0]), *sizes]
    return measuring("Resize", x, 4, settings)
