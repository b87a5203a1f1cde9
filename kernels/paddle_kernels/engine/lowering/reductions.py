"""Sums, means, extremes and their indices."""

from ..nodes import Node, cast, squeeze
from .declarations import lowers
from .operands import Operands, require

OLD = "dim:axis keep_dim:keepdim reduce_all in_dtype out_dtype=-1"


def sum_of(x: Node, axes: list[int], is_mean: bool) -> Node:
    return Node("Sum", [x], x.rank, {"axes": axes, "is_mean": is_mean})


def reduce(x: Node, axes: list[int], name: str, gives_index: bool = False) -> Node:
    fields = {"op": name, "axes": axes, "gives_index": gives_index}
    return Node("Reduce", [x], x.rank, fields, "int64" if gives_index else x.dtype)


@lowers(
    json="all any(x; axis keepdim)",
    pdmodel=f"reduce_all reduce_any(X !AxisTensor !AxisTensorList[]; {OLD})",
)
@lowers(json="sum(x axis; dtype keepdim)", pdmodel=f"reduce_sum(X; {OLD})")
@lowers(
    json="max mean min(x axis; keepdim)", pdmodel=f"reduce_max reduce_mean reduce_min(X; {OLD})"
)
def reduction(op: Operands) -> Node:
    x, name = op.any_tensor(), op.kind.removeprefix("reduce_")
    axes = op.axes("axis", x.rank)
    if op.get("reduce_all", False) or not axes:
        axes = list(range(x.rank))
    if name == "sum" and x.dtype != "float32":
        out = reduce(cast(x, "int64"), axes, "sum")
    elif name in ("sum", "mean"):
        out = sum_of(op.tensor(), axes, name == "mean")
    else:
        require((x.dtype == "bool") == (name in ("all", "any")), f"its input is {x.dtype}")
        out = reduce(x, axes, {"all": "min", "any": "max"}.get(name, name))
    return out if op.get("keepdim", False) else squeeze(out, axes)


@lowers(
    json="argmax argmin(x axis; keepdims flatten=False dtype)",
    pdmodel="arg_max arg_min(X; axis keepdims flatten=False dtype)",
)
def index_of_extreme(op: Operands) -> Node:
    x = op.any_tensor()
    axes = [op.axis("axis", x.rank)]
    out = cast(reduce(x, axes, op.kind[-3:], gives_index=True), op.dtype())
    return out if op.get("keepdims", False) else squeeze(out, axes)
