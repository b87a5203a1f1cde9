"""Matrix products."""

from ..nodes import (
    Array,
    Constant,
    Fusing,
    Node,
    Weighted,
    activate,
    constant,
    elementwise,
    flatten,
    squeeze,
    transpose,
    unsqueeze,
)
from .declarations import lowers
from .operands import Operands, require


def linear(op: Operands, x: Node, weights: Array) -> Weighted:
    node = Weighted("Linear", [x], x.rank, residual_index=1, weights=weights)
    node.channels, node.channel_axis = weights.shape[1], x.rank - 1
    node.is_shared = op.layouts_of(weights) > 0
    return node


def turned(x: Node) -> Node:
    if isinstance(x, Constant):
        return constant(x.values.swapaxes(-1, -2))
    return transpose(x, [*range(x.rank - 2), x.rank - 1, x.rank - 2])


def product(op: Operands, x: Node, y: Node) -> Node:
    """Of two stacks of matrices."""
    # Weights that are also used in another way, as a tied embedding is, stay as they are.
    if isinstance(y, Constant) and y.rank == 2 and y.values.size and op.layouts_of(y.values) < 2:
        return linear(op, x, y.values)
    return Fusing("Matmul", [x, y], max(x.rank, y.rank), residual_index=2)


@lowers("bmm(X Y)")
@lowers("mv(X Vec:y)")
@lowers(pdmodel="matmul(X Y; transpose_X:transpose_x transpose_Y:transpose_y alpha head_number=1)")
@lowers(
    json="matmul(x y; transpose_x transpose_y)",
    pdmodel="matmul_v2(X Y; trans_x:transpose_x trans_y:transpose_y)",
)
def matmul(op: Operands) -> Node:
    x, y = op.tensor("x"), op.tensor("y")
    flip_x, flip_y = op.get("transpose_x", False), op.get("transpose_y", False)
    require(x.rank and y.rank, "an operand is a scalar")
    if op.kind == "matmul" and op.scope.knowledge.format == "pdmodel":
        require(min(x.rank, y.rank) > 1, "Paddle 1 had other rules for a product with a vector")
    require(not ((flip_x and x.rank == 1) or (flip_y and y.rank == 1)), "it transposes a vector")
    # A vector becomes a row on the left and a column on the right, and loses that axis again.
    left = unsqueeze(x, 0) if x.rank == 1 else turned(x) if flip_x else x
    right = op.scope.knowledge.folder.folded(unsqueeze(y, 1)) if y.rank == 1 else y
    out = product(op, left, turned(right) if flip_y else right)
    if added := [out.rank - 2] * (x.rank == 1) + [out.rank - 1] * (y.rank == 1):
        out = squeeze(out, added)
    alpha = op.number("alpha", 1)
    return out if alpha == 1 else activate(out, scale=alpha)


@lowers(json="linear_v2(input:x weight bias; transpose_weight)")
def linear_v2(op: Operands) -> Node:
    x, y = op.tensor(), op.tensor("weight")
    require(x.rank > 1 and y.rank == 2, "its operands are not matrices")
    out = product(op, x, turned(y) if op.get("transpose_weight") else y)
    return elementwise("add", out, op.tensor("bias"))


@lowers(pdmodel="mul(X Y:w; x_num_col_dims:axes y_num_col_dims=1)")
@lowers("fc(Input:x W Bias; in_num_col_dims:axes activation_type padding_weights=False)")
def fully_connected(op: Operands) -> Node:
    """These two first flatten their input's last axes."""
    x, y, axes = op.tensor(), op.tensor("w"), op.number("axes", 1)
    require(0 < axes < x.rank and y.rank == 2, "its axes are unusual")
    out = product(op, flatten(x, axes, x.rank), y)
    if op.has("bias"):
        out = elementwise("add", out, constant(op.weights("bias").ravel()))
    activation = op.get("activation_type", "")
    require(activation in ("", "relu"), f"its activation is {activation}")
    return activate(out, "relu") if activation else out
