"""Moves each bias, batch norm, residual and activation into the node whose result it takes.

A fusion may change how a result is rounded, and nothing else. In particular it never joins two
constants across a sum that can cancel, which would lose the 1e-8 of `1 - p + 1e-8`.
"""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from .nodes import Array, Constant, Epilogue, Fusing, Node, Weighted

# Two biases become one only if the second, and their sum, are at least this share of the first.
LEAST_SHARE_OF_BIAS = 1e-3
# Beyond this factor, scaled weights could overflow or vanish where the scaled result does not.
LARGEST_SCALE = 1e12


def is_moderate(scale: Array) -> bool:
    return bool(1 / LARGEST_SCALE < np.abs(scale).max() < LARGEST_SCALE)


def as_affine(node: Fusing) -> tuple[Array, Array] | None:
    """The scale and the shift, if the node does no more than apply them to its first input."""
    others = [one.values for one in node.inputs[1:] if isinstance(one, Constant)]
    if len(others) != len(node.inputs) - 1 or node.epilogue.activation != "none":
        return None
    if others and node.epilogue != Epilogue():
        return None
    match node.fields["op"], others:
        case "first", []:
            scale, shift = node.epilogue.scale, node.epilogue.shift
        case "add", [y]:
            scale, shift = 1, y
        case "subtract", [y] if y.size < 1 << 16:
            scale, shift = 1, -y
        case "multiply", [y, *addend]:
            scale, shift = y, sum(addend)
        case _:
            return None
    return np.asarray(scale), np.asarray(shift)


def fold_into_weights(first: Weighted, scale: Array, shift: Array) -> bool:
    if first.epilogue != Epilogue() or len(first.inputs) > 1:
        return False
    axis = first.channel_axis - first.rank
    for values in (scale, shift):
        along_channels = values.ndim >= -axis and values.shape[axis] == first.channels
        if values.size != 1 and not (along_channels and values.size == first.channels):
            return False
    ones = np.ones(first.channels)
    scale, shift = ones * scale.ravel(), ones * shift.ravel()
    is_scaled = (scale != 1).any()
    old_bias = 0 * ones if first.bias is None else first.bias * scale
    bias, scale = old_bias + shift, scale if first.scale is None else first.scale * scale
    least = LEAST_SHARE_OF_BIAS * np.abs(old_bias).max()
    if shift.any() and min(np.abs(shift).max(), np.abs(bias).max()) < least:
        return False
    if (is_scaled and first.is_shared) or not is_moderate(scale) or not (abs(bias) < 1e30).all():
        return False
    first.scale, first.bias = scale if is_scaled else first.scale, bias
    return True


def fold_into_epilogue(first: Fusing, scale: Array, shift: Array) -> bool:
    old = first.epilogue
    if scale.size != 1 or shift.size != 1 or old.shift != 0:
        return False
    if not is_moderate(old.scale * scale.item()):
        return False
    first.epilogue = old._replace(scale=old.scale * scale.item(), shift=shift.item())
    return True


def absorb(first: Fusing, second: Fusing) -> bool:
    """Have `first` also do the work of `second`, an Elementwise node that alone reads it."""
    if second.inputs[0] is first and (affine := as_affine(second)):
        if isinstance(first, Weighted) and fold_into_weights(first, *affine):
            return True
        if fold_into_epilogue(first, *affine):
            return True
    if first.epilogue != Epilogue():
        return False
    if second.fields["op"] == "add" and len(first.inputs) == first.residual_index:
        first.inputs += [other for other in second.inputs if other is not first]
    elif second.fields["op"] != "first":
        return False
    first.epilogue = second.epilogue
    return True


def absorb_padding(node: Node) -> None:
    """Have a convolution or a max pool do the padding with zeros that comes before it."""
    padding = node.inputs[0]
    x, value = padding.inputs
    before, after = padding.fields["before"], padding.fields["after"]
    is_zeros = (
        padding.fields["mode"] == "constant" and isinstance(value, Constant) and value.values == 0
    )
    windows = {name: node.fields[name] for name in ("height", "width")}
    if not is_zeros or any(before[:2] + after[:2]) or any(one.same for one in windows.values()):
        return
    if node.kind == "Pool":
        # Zeros change no maximum of values that come from a relu, if each window meets one.
        is_rectified = isinstance(x, Fusing) and x.epilogue == Epilogue("relu")
        is_plain = node.fields["pooling"] == "max" and not node.fields["adaptive"]
        reach = max(before + after) + 1
        fit = (
            w.kernel >= reach and (w.stride, w.before, w.after) == (1, 0, 0)
            for w in windows.values()
        )
        if not (is_rectified and is_plain and all(fit)):
            return
    node.inputs[0] = x
    for axis, (name, window) in enumerate(windows.items(), 2):
        wider = {"before": window.before + before[axis], "after": window.after + after[axis]}
        node.fields[name] = window._replace(**wider)


def fuse(nodes: list[Node], results: Iterable[Node]) -> tuple[list[Node], dict[Node, Node]]:
    """Returns the nodes that remain, and the one that stands for each of those that went."""
    uses = Counter([*results, *(one for node in nodes for one in node.inputs)])
    # A node that absorbs another moves to that one's place, where its new inputs are ready.
    remaining: dict[Node, None] = {}
    replaced: dict[Node, Node] = {}
    for node in nodes:
        node.inputs = [replaced.get(one, one) for one in node.inputs]
        slides = node.kind in ("DenseConvolution", "DepthwiseConvolution", "Pool")
        if slides and node.inputs[0].kind == "Pad":
            absorb_padding(node)
        for first in node.inputs if node.kind == "Elementwise" else ():
            alone = uses[first] == 1 and first.rank == node.rank
            if alone and isinstance(first, Fusing) and absorb(first, node):  # type: ignore[arg-type]
                first.origins += [kind for kind in node.origins if kind not in first.origins[-1:]]
                replaced[node], uses[first] = first, uses[node]
                node = first
                del remaining[first]
                break
        remaining[node] = None
    return list(remaining), replaced
