"""The norms and softmax."""

import numpy as np

from ..nodes import (
    Array,
    Node,
    Size,
    activate,
    constant,
    elementwise,
    reshape,
    reshape_to,
    shape_of,
    sizes_of,
    transpose,
)
from .arithmetic import aligned
from .declarations import lowers
from .operands import Operands, require
from .reductions import sum_of

BATCH_NORM = "is_test momentum epsilon use_global_stats trainable_statistics"


def per_channel(x: Node, axis: int, scale: Array, shift: Array) -> Node:
    terms = (aligned(constant(one, "float32"), axis, x.rank) for one in (scale, shift))
    return elementwise("multiply", x, *terms)


def affine_of(op: Operands) -> tuple[Array, Array]:
    scale = op.weights("scale").ravel() if op.has("scale") else np.ones(1)
    return scale, op.weights("bias").ravel() if op.has("bias") else np.zeros(1)


@lowers(
    json=f"batch_norm batch_norm_(x mean variance scale bias; data_format {BATCH_NORM})",
    pdmodel="batch_norm(X Scale Bias Mean Variance !MomentumTensor;"
    f" data_layout:data_format {BATCH_NORM}) -> Y",
)
def batch_norm(op: Operands) -> Node:
    frozen = op.get("is_test", False) and not op.get("trainable_statistics", False)
    require(frozen or op.get("use_global_stats", False), "it is in training mode")
    x, (scale, bias) = op.tensor(), affine_of(op)
    require(2 <= x.rank <= 5, "its input has too few or too many axes")
    scale = scale / np.sqrt(op.weights("variance").astype("float64") + op.number("epsilon"))
    shift = bias - op.weights("mean") * scale
    require(np.isfinite(np.float32([scale, shift])).all(), "its weights are not all finite")
    return per_channel(x, x.rank - 1 if op.channels_last() else 1, scale, shift)


def normalize(op: Operands, x: Node, first_axis: int, *names: str) -> Node:
    fields = {
        "first_axis": first_axis,
        "epsilon": op.number("epsilon"),
        "has_scale": "scale" in names,
    }
    return Node("LayerNorm", [x, *map(op.tensor, names)], x.rank, fields)


@lowers(
    json="layer_norm(x scale bias; epsilon begin_norm_axis)",
    pdmodel="layer_norm(X Scale Bias; epsilon begin_norm_axis) -> Y",
)
def layer_norm(op: Operands) -> Node:
    x = op.tensor()
    return normalize(op, x, op.axis("begin_norm_axis", x.rank), *filter(op.has, ("scale", "bias")))


@lowers(json="rms_norm(x scale; normalized_shape epsilon)")
def rms_norm(op: Operands) -> Node:
    x = op.tensor()
    require(len(op.numbers("normalized_shape")) == 1, "it covers several axes")
    mean_square = sum_of(elementwise("multiply", x, x), [x.rank - 1], is_mean=True)
    factor = activate(activate(mean_square, shift=op.number("epsilon")), "rsqrt")
    out = elementwise("multiply", x, factor)
    return elementwise("multiply", out, op.tensor("scale")) if op.has("scale") else out


@lowers(
    json="instance_norm(x scale bias; epsilon)", pdmodel="instance_norm(X Scale Bias; epsilon) -> Y"
)
def instance_norm(op: Operands) -> Node:
    x = op.tensor()
    require(x.rank > 2, "its input has too few axes")
    return per_channel(normalize(op, x, 2), 1, *affine_of(op))


@lowers(
    json="group_norm(x scale bias; epsilon groups data_format)",
    pdmodel="group_norm(X Scale Bias; epsilon groups data_layout:data_format) -> Y",
)
def group_norm(op: Operands) -> Node:
    x, groups = op.tensor(), op.number("groups")
    require(x.rank > 2 and groups > 0, "its input has too few axes, or it has no groups")
    if op.channels_last():
        x = transpose(x, [0, x.rank - 1, *range(1, x.rank - 1)])
    sizes = [*sizes_of(x, 0, 1), Size(groups), Size(-1), Size(1, tuple(range(2, x.rank)))]
    normal = reshape_to(normalize(op, reshape(x, sizes), 2), shape_of(x), x.rank)
    out = per_channel(normal, 1, *affine_of(op))
    return transpose(out, [0, *range(2, x.rank), 1]) if op.channels_last() else out


@lowers(json="softmax(x; axis)", pdmodel="softmax(X; axis data_format)")
def softmax(op: Operands) -> Node:
    x = op.tensor()
    return Node("Softmax", [x], x.rank, {"axis": op.axis("axis", x.rank, -1)})
