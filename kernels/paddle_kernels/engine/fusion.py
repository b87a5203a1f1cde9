"""Moves each bias, batch norm, residual and activation into the node whose result it takes."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from .nodes import (
    Activation,
    Arithmetic,
    Array,
    Constant,
    Elementwise,
    Epilogue,
    Fusing,
    Node,
    Weighted,
)


def fits_float32(*values: Array) -> bool:
    return all((np.abs(value) < 1e30).all() for value in values)


def as_affine(node: Elementwise) -> tuple[Array, Array] | None:
    """The scale and the shift, if the node does no more than apply them to its first input."""
    others = [one.values for one in node.inputs[1:] if isinstance(one, Constant)]
    if len(others) != len(node.inputs) - 1 or node.epilogue.activation != Activation.NONE:
        return None
    match node.op, [values.astype("float64") for values in others]:
        case Arithmetic.FIRST, []:
            scale, shift = 1, 0
        case Arithmetic.ADD, [y]:
            scale, shift = 1, y
        case Arithmetic.SUBTRACT, [y]:
            scale, shift = 1, -y
        case Arithmetic.DIVIDE, [y]:
            scale, shift = 1 / y, 0
        case Arithmetic.MULTIPLY, [y, *addend]:
            scale, shift = y, sum(addend)
        case _:
            return None
    outer = node.epilogue
    return np.asarray(scale * outer.scale), np.asarray(shift * outer.scale + outer.shift)


def fold_into_weights(first: Weighted, scale: Array, shift: Array) -> bool:
    if first.epilogue != Epilogue() or (len(first.inputs) > 1 and (scale != 1).any()):
        return False
    axis = first.channel_axis - first.rank
    for values in (scale, shift):
        along_channels = values.ndim >= -axis and values.shape[axis] == first.bias.size
        if values.size != 1 and not (along_channels and values.size == first.bias.size):
            return False
    scale, bias = first.scale * scale.ravel(), first.bias * scale.ravel() + shift.ravel()
    if not fits_float32(scale, bias):
        return False
    first.scale, first.bias = scale, bias
    return True


def fold_into_epilogue(first: Fusing, scale: Array, shift: Array) -> bool:
    if scale.size != 1 or shift.size != 1:
        return False
    old = first.epilogue
    scale, shift = old.scale * scale.item(), old.shift * scale.item() + shift.item()
    if not fits_float32(scale, shift):
        return False
    first.epilogue = old._replace(scale=scale, shift=shift)
    return True


def absorb(first: Fusing, second: Elementwise) -> bool:
    """Have `first` also do the work of `second`, which alone reads it."""
    if second.inputs[0] is first and (affine := as_affine(second)):
        if isinstance(first, Weighted) and fold_into_weights(first, *affine):
            return True
        if fold_into_epilogue(first, *affine):
            return True
    if first.epilogue != Epilogue():
        return False
    if second.op == Arithmetic.ADD and len(first.inputs) == first.residual_index:
        first.inputs += [other for other in second.inputs if other is not first]
    elif second.op != Arithmetic.FIRST:
        return False
    first.epilogue = second.epilogue
    return True


def fuse(nodes: list[Node], results: Iterable[Node]) -> tuple[list[Node], dict[Node, Node]]:
    """Returns the nodes that remain, and the one that stands for each of those that went."""
    uses = Counter([*results, *(one for node in nodes for one in node.inputs)])
    # A node that absorbs another moves to that one's place, where its new inputs are ready.
    remaining: dict[Node, None] = {}
    replaced: dict[Node, Node] = {}
    for node in nodes:
        node.inputs = [replaced.get(one, one) for one in node.inputs]
        for first in node.inputs:
            alone = uses[first] == 1 and first.rank == node.rank
            fusible = isinstance(first, Fusing) and isinstance(node, Elementwise) and alone
            if fusible and absorb(first, node):  # type: ignore[arg-type]
                first.origins += [kind for kind in node.origins if kind != first.origins[-1]]
                replaced[node], uses[first] = first, uses[node]
                node = first
                del remaining[first]
                break
        remaining[node] = None
    return list(remaining), replaced
