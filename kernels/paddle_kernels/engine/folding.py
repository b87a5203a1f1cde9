"""Computes the nodes whose inputs are constants, so that the result can be a layer's weights.

This covers what models do to their weights. The engine folds every other kind when it plans.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .nodes import Array, Constant, Fusing, Node, Part, constant, reachable

# A result that is larger than this, and than its inputs, is cheaper to compute than to keep.
LARGEST_GROWTH = 1 << 16

ARITHMETIC = ("add", "subtract", "multiply", "divide", "maximum", "minimum")
ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "none": lambda x: x,
    "abs": np.abs,
    "exp": np.exp,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sqrt": np.sqrt,
}


def is_small(shape: Any, *inputs: Array) -> bool:
    return bool(math.prod(shape) <= max(LARGEST_GROWTH, *(one.size for one in inputs)))


def elementwise(node: Any, x: Array, *others: Array) -> Array:
    op, epilogue = node.fields["op"], node.epilogue
    if op not in ("first", *ARITHMETIC) or epilogue.activation not in ACTIVATIONS:
        return None
    if not is_small(np.broadcast(x, *others).shape, x, *others):
        return None
    x = sum(others[1:], getattr(np, op)(x, others[0])) if others else x
    x = ACTIVATIONS[epilogue.activation](x) * np.float32(epilogue.scale)
    return x + np.float32(epilogue.shift) if epilogue.shift else x


def integer_arithmetic(node: Node, x: Array, y: Array) -> Array:
    is_sound = node.fields["op"] in ARITHMETIC or (y > 0).all()
    is_worthwhile = is_small(np.broadcast(x, y).shape, x, y)
    return getattr(np, node.fields["op"])(x, y) if is_sound and is_worthwhile else None


def reshape(node: Node, x: Array, shape: Array = None) -> Array:
    if shape is None:
        sizes = node.fields["sizes"]
        shape = [size.factor * math.prod(x.shape[axis] for axis in size.axes) for size in sizes]
    return x.reshape([size or x.shape[axis] for axis, size in enumerate(shape)])


def slice_of(node: Node, x: Array, starts: Array, ends: Array) -> Array:
    index = [slice(None)] * x.ndim
    for axis, *bounds in zip(node.fields["axes"], starts, ends, node.fields["steps"], strict=True):
        index[axis] = slice(*bounds)
    return x[tuple(index)]


def split(node: Node, x: Array) -> list[Array]:
    axis, sections = node.fields["axis"], np.array(node.fields["sections"])
    is_open = sections < 0
    sections[is_open] = (x.shape[axis] - sections[~is_open].sum()) // max(is_open.sum(), 1)
    if sections.sum() != x.shape[axis]:
        raise ValueError("the sections do not add up")
    return list(np.split(x, sections.cumsum()[:-1], axis))


def expand(node: Node, x: Array, shape: Array) -> Array:
    own = (1,) * (node.rank - x.ndim) + x.shape
    sizes = [old if new == -1 else new for old, new in zip(own, shape, strict=True)]
    return np.broadcast_to(x, sizes).copy() if is_small(sizes, x) else None


# Each gives None if it would rather leave the node to the engine.
FOLDS: dict[str, Callable[..., Any]] = {
    "Cast": lambda node, x: x.astype(node.dtype),
    "Concat": lambda node, *parts: np.concatenate(parts, node.fields["axis"]),
    "Elementwise": elementwise,
    "Expand": expand,
    "IntegerArithmetic": integer_arithmetic,
    "Reshape": reshape,
    "ShapeOf": lambda node, x: np.array(x.shape, "int64"),
    "Slice": slice_of,
    "Split": split,
    "Transpose": lambda node, x: x.transpose(node.fields["order"]),
}


def identity_of(values: Array) -> object:
    if values.size <= 16:
        return values.dtype.name, values.shape, values.tobytes()
    return values.dtype.name, values.shape, values.strides, values.ctypes.data


class Folder:
    def __init__(self) -> None:
        # An unrolled loop repeats its work on the weights, and must not repeat the memory for it.
        # Each result is kept with its inputs, so that their addresses stay theirs.
        self.results: dict[object, tuple[Any, list[Array]]] = {}

    def evaluate(self, node: Node, inputs: list[Any]) -> Any:
        if isinstance(node, Part):
            return inputs[0][node.index]
        if node.kind not in FOLDS:
            return None
        epilogue = node.epilogue if isinstance(node, Fusing) else None
        key = node.kind, repr(node.fields), epilogue, *map(identity_of, inputs)
        if key not in self.results:
            result = FOLDS[node.kind](node, *inputs)
            self.results[key] = np.asarray(result) if np.isscalar(result) else result, inputs
        return self.results[key][0]

    def value_of(self, result: Node) -> Array:
        """None unless it can be computed now."""
        values: dict[Node, Any] = {}
        for node in reachable([result], {}) if result.is_static else ():
            inputs = [values[one] for one in node.inputs]
            values[node] = node.values if isinstance(node, Constant) else None
            if inputs and not any(one is None for one in inputs):
                values[node] = self.evaluate(node, inputs)
            if values[node] is None:
                return None
        return values.get(result)

    def folded(self, node: Node) -> Node:
        values = self.value_of(node)
        return node if values is None else constant(values)
