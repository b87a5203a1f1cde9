"""The norms, softmax and the mean."""

import numpy as np

from ..nodes import Arithmetic, Array, Node, constant, elementwise, transpose
from ..sizes import Measure, joined, reshape, sizes_of
from .arithmetic import aligned
from .scope import Operands, lowers, require

NOTHING = np.empty(0)


def per_channel(x: Node, axis: int, scale: Array, shift: Array) -> Node:
    terms = (aligned(constant(np.float32(one)), axis, x.rank) for one in (scale, shift))
    return elementwise(Arithmetic.MULTIPLY, x, *terms)


def affine_of(op: Operands) -> tuple[Array, Array]:
    scale = op.weights("scale").ravel() if op.has("scale") else np.ones(1)
    return scale, op.weights("bias").ravel() if op.has("bias") else np.zeros(1)


@lowers("batch_norm")
def batch_norm(op: Operands) -> Node:
    frozen = op.get("is_test", False) and not op.get("trainable_statistics", False)
    require(frozen or op.get("use_global_stats", False), "it is in training mode")
    x, (scale, bias) = op.tensor(), affine_of(op)
    require(2 <= x.rank <= 5, "its input has too few or too many axes")
    scale = scale / np.sqrt(op.weights("variance").astype("float64") + op.number("epsilon"))
    shift = bias - op.weights("mean") * scale
    require(np.isfinite(np.float32([scale, shift])).all(), "its weights are not all finite")
    return per_channel(x, x.rank - 1 if op.channels_last else 1, scale, shift)


def normalize(x: Node, axis: int, epsilon: float, *affine: Array) -> Node:
    return Node("LayerNorm", [x], x.rank, (axis, float(epsilon), *(affine or (NOTHING, NOTHING))))


@lowers("layer_norm")
def layer_norm(op: Operands) -> Node:
    x = op.tensor()
    affine = [op.weights(name) if op.has(name) else NOTHING for name in ("scale", "bias")]
    return normalize(x, op.axis("begin_norm_axis", x.rank), op.number("epsilon"), *affine)


@lowers("instance_norm")
def instance_norm(op: Operands) -> Node:
    x = op.tensor()
    require(x.rank > 2, "its input has too few axes")
    return per_channel(normalize(x, 2, op.number("epsilon")), 1, *affine_of(op))


@lowers("group_norm")
def group_norm(op: Operands) -> Node:
    x, groups = op.tensor(), op.number("groups")
    require(x.rank > 2, "its input has too few axes")
    if op.channels_last:
        x = transpose(x, [0, x.rank - 1, *range(1, x.rank - 1)])
    sizes = [*sizes_of(x, 0, 1), Measure(groups), Measure(-1), joined(sizes_of(x, 2))]
    normal = reshape(normalize(reshape(x, sizes), 2, op.number("epsilon")), sizes_of(x))
    out = per_channel(normal, 1, *affine_of(op))
    return transpose(out, [0, *range(2, x.rank), 1]) if op.channels_last else out


@lowers("softmax")
def softmax(op: Operands) -> Node:
    x = op.tensor()
    return Node("Softmax", [x], x.rank, (op.axis("axis", x.rank, -1),))


@lowers("mean")
def mean(op: Operands) -> Node:
    x = op.tensor()
    axes = op.axes("axis", x.rank)
    if op.get("reduce_all", False) or not axes:
        axes = list(range(x.rank))
    require(len(set(axes)) == len(axes), "it names an axis twice")
    out = Node("Mean", [x], x.rank, (axes,))
    kept = [size for axis, size in enumerate(sizes_of(out)) if axis not in axes]
    return out if op.get("keepdim", False) else reshape(out, kept)
