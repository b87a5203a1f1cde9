"""Convolution, pooling, resizing and sampling of images."""

import functools
from collections.abc import Callable

from ..nodes import Array, Node, Weighted, Window, for_plan, transpose
from .declarations import Rule, lowers
from .operands import Operands, require
from .reductions import sum_of

# No real model comes near this, and below it no product of sizes can overflow.
LARGEST_SETTING = 1 << 10
CONVOLUTION = "strides paddings padding_algorithm dilations groups data_format"
POOLING = (
    "strides paddings ceil_mode exclusive data_format pooling_type global_pooling adaptive"
    " padding_algorithm"
)
RESIZING = "out_d out_h out_w scale interp_method align_corners align_mode"


def on_images(rule: Callable[[Operands, Node], Node]) -> Rule:
    """The rule sees NCHW. A transpose only changes strides, so NHWC costs nothing."""

    @functools.wraps(rule)
    def in_any_layout(op: Operands) -> Node:
        x = op.tensor()
        require(x.rank == 4, "its input is no image")
        if op.channels_last():
            return transpose(rule(op, transpose(x, [0, 3, 1, 2])), [0, 2, 3, 1])
        return rule(op, x)

    return in_any_layout


def windows_of(op: Operands, kernel: list[int], axes: int = 2) -> list[Window]:
    strides, dilations = op.numbers("strides"), op.numbers("dilations", [1] * axes)
    paddings, algorithm = op.numbers("paddings"), op.get("padding_algorithm", "EXPLICIT")
    require(algorithm in ("EXPLICIT", "SAME", "VALID"), f"its padding is {algorithm}")
    if algorithm != "EXPLICIT":
        paddings = [0] * axes
    if len(paddings) == axes:
        paddings = [width for width in paddings for _ in ("before", "after")]
    lengths = [*map(len, (kernel, strides, dilations)), len(paddings) / 2]
    counts = [*kernel, *strides, *dilations]
    is_sound = lengths == [axes] * 4 and min(counts) > 0 and min(paddings) >= 0
    require(is_sound and max(counts + paddings) <= LARGEST_SETTING, "its window is unusual")
    same = algorithm == "SAME"
    return [
        Window(
            kernel[i],
            strides[i],
            1 if same else dilations[i],
            paddings[2 * i],
            paddings[2 * i + 1],
            same,
        )
        for i in range(axes)
    ]


def transposed_windows_of(op: Operands, kernel: list[int], axes: int = 2) -> list[Window]:
    """The output's padding is subtracted from the padding at the end."""
    windows, extras = windows_of(op, kernel, axes), op.numbers("output_padding", []) or [0] * axes
    require(not op.numbers("output_size", []), "it has a fixed output size")
    require(not windows[0].same, "its padding is SAME")
    pairs = list(zip(windows, extras, strict=True))
    require(
        all(0 <= extra < window.stride for window, extra in pairs), "its output padding is unusual"
    )
    return [window._replace(after=window.after - extra) for window, extra in pairs]


def convolve(
    op: Operands, x: Node, weights: Array, windows: list[Window], transposed: bool = False
) -> Node:
    groups = op.number("groups", 1)
    require(groups > 0 and len(weights) % groups == 0, "its filter is unusual")
    whole, grouped = len(weights), weights.shape[1] * groups
    inputs, outputs = (whole, grouped) if transposed else (grouped, whole)
    is_depthwise = 1 < groups == inputs == outputs
    kind = "Transposed" if transposed else "Depthwise" if is_depthwise else "Dense"
    fields = {"in_channels": inputs, "out_channels": outputs, "groups": groups}
    fields |= dict(zip(("height", "width"), windows, strict=True))
    node = Weighted(f"{kind}Convolution", [x], 4, fields, weights=weights, channels=outputs)
    node.residual_index = 1 if kind == "Dense" else None
    node.is_shared = op.layouts_of(op.get("filter")) > 0
    return node


@lowers(
    json=f"conv2d depthwise_conv2d(input:x filter; {CONVOLUTION})",
    pdmodel=f"conv2d depthwise_conv2d(Input:x Filter; {CONVOLUTION}) -> Output",
)
@on_images
def conv2d(op: Operands, x: Node) -> Node:
    weights = op.finite_weights("filter")
    return convolve(op, x, weights, windows_of(op, weights.shape[2:]))


@lowers(
    json="conv2d_transpose depthwise_conv2d_transpose(x filter output_size;"
    f" output_padding {CONVOLUTION})",
    pdmodel="conv2d_transpose depthwise_conv2d_transpose(Input:x Filter !Bias;"
    f" output_padding output_size {CONVOLUTION}) -> Output",
)
@on_images
def conv2d_transpose(op: Operands, x: Node) -> Node:
    weights = op.finite_weights("filter")
    return convolve(op, x, weights, transposed_windows_of(op, weights.shape[2:]), transposed=True)


def pooling_windows_of(op: Operands, axes: int) -> list[Window]:
    """An adaptive window's `kernel` is the size of the output."""
    if op.get("global_pooling", False):
        return [Window(1)] * axes
    windows = windows_of(op, op.numbers("kernel_size"), axes)
    for window in windows if not op.get("adaptive", False) else []:
        # Paddle's releases differ on such a window.
        reach = max(window.before, window.after) + (
            window.stride if op.get("ceil_mode", False) else 1
        )
        require(window.kernel >= reach, "a window can be wholly in the padding")
    return windows


def pool(op: Operands, x: Node, height: Window, width: Window, keeps_width: bool = False) -> Node:
    kind = op.get("pooling_type")
    require(kind in ("max", "avg"), f"its type is {kind}")
    adaptive = op.get("adaptive", False) or op.get("global_pooling", False)
    if kind == "avg" and adaptive and height.kernel == width.kernel == 1:
        return sum_of(x, [2] if keeps_width else [2, 3], is_mean=True)
    require(not (adaptive and keeps_width), "it is adaptive in three dimensions")
    average = "average" if op.get("exclusive", True) else "average with padding"
    fields = {"pooling": "max" if kind == "max" else average, "height": height, "width": width}
    return Node(
        "Pool", [x], 4, fields | {"adaptive": adaptive, "round_up": op.get("ceil_mode", False)}
    )


@lowers(json=f"pool2d(x kernel_size; {POOLING})", pdmodel=f"pool2d(X; ksize:kernel_size {POOLING})")
@on_images
def pool2d(op: Operands, x: Node) -> Node:
    height, width = pooling_windows_of(op, 2)
    return pool(op, x, height, width)


@lowers(
    json="nearest_interp bilinear_interp(x out_size:size size_tensor[]:size !scale_tensor;"
    f" data_format {RESIZING})",
    pdmodel="nearest_interp_v2 bilinear_interp_v2(X OutSize:size SizeTensor[]:size !Scale;"
    f" data_layout:data_format {RESIZING})",
)
@on_images
def resize(op: Operands, x: Node) -> Node:
    method, corners, scales = (
        op.get("interp_method"),
        op.get("align_corners"),
        op.numbers("scale", []),
    )
    require(op.kind.startswith(f"{method}_"), "its method is unusual")
    require(not (scales and op.has("size")), "it has both a size and a scale")
    require(not scales or (len(scales) == 2 and min(scales) > 0), "its scale is unusual")
    sizes = [] if scales else [op.integers(*["size"] if op.has("size") else ["out_h", "out_w"])]
    half_pixel = op.number("align_mode", 1) == 0 and not corners
    fields = {"bilinear": method == "bilinear", "align_corners": corners, "half_pixel": half_pixel}
    fields |= dict(zip(("scale_down", "scale_across"), scales or [0, 0], strict=True))
    return Node("Resize", [x, *map(for_plan, sizes)], 4, fields)


SAMPLING = "mode='bilinear' padding_mode='zeros' align_corners"


@lowers(
    json=f"grid_sample(x grid; {SAMPLING})", pdmodel=f"grid_sampler(X Grid; {SAMPLING}) -> Output"
)
def grid_sample(op: Operands) -> Node:
    x, grid = op.tensor(), op.tensor("grid")
    require(x.rank == grid.rank == 4, "its input is no image")
    return Node("GridSample", [x, grid], 4, {"align_corners": op.get("align_corners", True)})
