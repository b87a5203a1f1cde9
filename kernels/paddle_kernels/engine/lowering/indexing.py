"""Comparisons, masks, and picking by index."""

import numpy as np

from ..nodes import Node, broadcasting, cast, constant, unsqueeze
from .declarations import lowers
from .operands import Operands, require

# The result for x below y, equal to it, above it, and unordered.
COMPARISONS = {
    "equal": [0, 1, 0, 0],
    "greater_equal": [0, 1, 1, 0],
    "greater_than": [0, 0, 1, 0],
    "less_equal": [1, 1, 0, 0],
    "less_than": [1, 0, 0, 0],
    "not_equal": [1, 0, 1, 1],
}
# One-hot rows are picked from an identity matrix of this size at most.
MOST_CLASSES = 256


def compare(name: str, x: Node, y: Node) -> Node:
    return broadcasting("Compare", [x, y], "bool", results=COMPARISONS[name])


def where(condition: Node, x: Node, y: Node) -> Node:
    return broadcasting("Where", [condition, x, y], x.dtype)


def gather(x: Node, indices: Node, axis: int) -> Node:
    require(indices.dtype.startswith("int"), "its indices are not integers")
    rank = x.rank - 1 + indices.rank
    return Node("Gather", [x, cast(indices, "int64")], rank, {"axis": axis})


@lowers(json=f"{' '.join(COMPARISONS)}(x y)", pdmodel=f"{' '.join(COMPARISONS)}(X Y; axis=-1)")
def comparison(op: Operands) -> Node:
    x, y = op.alike("x", "y")
    is_equality = op.kind in ("equal", "not_equal")
    require(not (is_equality and x.dtype == "float32"), "Paddle compares floats with a tolerance")
    return compare(op.kind, x, y)


@lowers("logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor(X Y)")
@lowers("logical_not bitwise_not(X)")
def logic(op: Operands) -> Node:
    name = op.kind.partition("_")[2]
    x, y = (op.any_tensor(), constant(True)) if name == "not" else op.alike("x", "y")
    require(x.dtype == "bool", "its inputs are not booleans")
    if name == "and":
        return where(x, y, x)
    return where(x, x, y) if name == "or" else compare("not_equal", x, y)


@lowers("where(Condition X Y)")
def select(op: Operands) -> Node:
    condition = op.any_tensor("condition")
    require(condition.dtype == "bool", "its condition is not boolean")
    return where(condition, *op.alike("x", "y"))


@lowers(json="gather(x index axis)", pdmodel="gather(X Index Axis; axis overwrite)")
@lowers(json="index_select(x index; axis)", pdmodel="index_select(X Index; dim:axis)")
def pick(op: Operands) -> Node:
    x, indices = op.any_tensor(), op.any_tensor("index")
    require(indices.rank < 2, "its indices are a matrix")
    return gather(x, indices, op.axis("axis", x.rank, 0))


@lowers(
    json="embedding(x weight; padding_idx sparse)",
    pdmodel="lookup_table_v2(Ids:x W:weight; padding_idx is_sparse is_distributed=False"
    " remote_prefetch=False trainer_id slot table_names epmap height_sections)",
)
def embedding(op: Operands) -> Node:
    ids, table = op.any_tensor(), op.tensor("weight")
    require(table.rank == 2, "its table is no matrix")
    rows, padding = gather(table, ids, 0), op.number("padding_idx", -1)
    if padding == -1:
        return rows
    is_padding = compare("equal", unsqueeze(ids, -1), constant(padding, ids.dtype))
    return where(is_padding, constant(0, "float32"), rows)


@lowers(json="one_hot(x num_classes)")
def one_hot(op: Operands) -> Node:
    classes = int(op.number("num_classes"))
    require(0 < classes <= MOST_CLASSES, "it has many classes")
    return gather(constant(np.eye(classes), "float32"), op.any_tensor(), 0)
