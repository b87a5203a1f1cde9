"""Matrix products."""

import numpy as np

from ..nodes import Activation, Array, Epilogue, Fusing, Node, Weighted, activate, transpose
from ..sizes import joined, reshape, sizes_of
from .scope import Operands, lowers, require


def linear(x: Node, weights: Array, transposed: bool = False) -> Weighted:
    require(weights.ndim == 2 and x.rank > 0, "its operands are not matrices")
    columns = weights.shape[not transposed]
    return Weighted(
        "Linear",
        [x],
        x.rank,
        layout=(transposed,),
        weights=weights,
        scale=np.ones(columns),
        bias=np.zeros(columns),
        channel_axis=x.rank - 1,
        residual_index=1,
    )


def matrices(op: Operands, name: str) -> Node:
    x = op.tensor(name)
    require(x.rank > 1, "an operand is a vector")
    flip = op.get(f"transpose_{name}", False)
    return transpose(x, [*range(x.rank - 2), x.rank - 1, x.rank - 2]) if flip else x


@lowers("matmul", "bmm")
def matmul(op: Operands) -> Node:
    x = matrices(op, "x")
    product: Node
    if op.is_known("y") and op.get("y").ndim == 2:
        product = linear(x, op.weights("y"), op.get("transpose_y", False))
    else:
        y = matrices(op, "y")
        product = Fusing("Matmul", [x, y], max(x.rank, y.rank), residual_index=2)
    alpha = op.number("alpha", 1)
    return product if alpha == 1 else activate(product, Epilogue(scale=alpha))


@lowers("mul", "fc")
def fully_connected(op: Operands) -> Node:
    """Paddle 2's two operators that first flatten their input's last axes."""
    x, axes = op.tensor(), op.number("x_num_col_dims" if op.op.kind == "mul" else "in_num_col_dims")
    require(0 < axes < x.rank and not op.get("padding_weights", False), "its axes are unusual")
    node = linear(reshape(x, [*sizes_of(x, 0, axes), joined(sizes_of(x, axes))]), op.weights("y"))
    if op.has("bias"):
        node.bias = op.weights("bias").reshape(node.bias.shape)
    activation = op.get("activation_type", "")
    require(activation in ("", "relu"), f"its activation is {activation}")
    return activate(node, Epilogue(Activation.RELU)) if activation else node
