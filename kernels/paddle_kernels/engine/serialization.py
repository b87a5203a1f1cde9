"""Describes subgraphs as the tree of fields that src/engine/fields.cc reads."""

import functools
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from .nodes import Array, Constant, Fusing, Node, Part, Weighted
from .subgraph import Subgraph

INTEGER, REAL, TEXT, LIST, RECORD = range(5)
tagged = struct.Struct("<qq").pack
# Gives the address of an array's first element, and whether that is in a mapped file.
Locate = Callable[[Array], tuple[int, bool]]


@functools.lru_cache(1024)
def text(words: str) -> bytes:
    return tagged(TEXT, len(words.encode())) + words.encode()


class Serializer:
    """The description points into arrays, which this object keeps alive."""

    def __init__(
        self,
        locate: Locate = lambda array: (array.ctypes.data, False),
        file: dict[str, Any] | None = None,
    ) -> None:
        """`file` describes the mapped one, for the engine to check before it reads that again."""
        self.locate, self.file = locate, file
        self.arrays: list[Array] = []
        self.shared: dict[object, int] = {}

    def encode(self, value: Any) -> bytes:
        if isinstance(value, str):
            return text(value)
        if isinstance(value, bytes):
            return tagged(TEXT, len(value)) + value
        if isinstance(value, int | np.integer):
            return tagged(INTEGER, value)
        if isinstance(value, float):
            return struct.pack("<qd", REAL, value)
        if isinstance(value, dict):
            items = (text(key) + self.encode(item) for key, item in value.items())
            return tagged(RECORD, len(value)) + b"".join(items)
        if isinstance(value, np.ndarray):
            return self.encode(self.array(value))
        if isinstance(value, Subgraph):
            return self.encode(self.subgraph(value))
        if hasattr(value, "_asdict"):
            return self.encode(value._asdict())
        return tagged(LIST, len(value)) + b"".join(map(self.encode, value))

    def array(self, array: Array) -> dict[str, Any]:
        self.arrays.append(array)
        address, is_mapped = self.locate(array)
        strides = [stride // array.itemsize for stride in array.strides]
        layout = {"type": array.dtype.name, "shape": array.shape, "strides": strides}
        return {"address": address, "is_mapped": is_mapped, **layout}

    def shared_as(self, array: Array, *packing: object) -> int:
        """Nodes with the same number share one packed copy."""
        key = array.ctypes.data, array.dtype.name, array.shape, array.strides, *packing
        self.arrays.append(array)
        return self.shared.setdefault(key, len(self.shared))

    def fields(self, node: Node) -> dict[str, Any]:
        fields = dict(node.fields)
        if isinstance(node, Constant):
            layout = sorted(range(node.rank), key=lambda axis: -node.values.strides[axis])
            dense = np.asarray(node.values.transpose(layout), order="C")
            order = [layout.index(axis) for axis in range(node.rank)]
            fields |= {"values": dense, "order": order, "shared_as": self.shared_as(dense)}
        if isinstance(node, Fusing):
            fields["epilogue"] = node.epilogue
        if isinstance(node, Weighted):
            # How a transposed convolution is packed depends on its windows too.
            settings = (
                node.fields if node.kind == "TransposedConvolution" else node.fields.get("groups")
            )
            packing = (node.kind, repr(settings)) if node.scale is None else (node,)
            fields |= {
                "weights": node.weights,
                "shared_as": self.shared_as(node.weights, node.dtype, *packing),
                "type": node.dtype,
            }
            for name, values in (("scale", node.scale), ("bias", node.bias)):
                if values is not None:
                    fields[name] = np.array(values, "float32")
        return fields

    def subgraph(self, subgraph: Subgraph) -> dict[str, Any]:
        numbers: dict[Node, int] = {node: number for number, node in enumerate(subgraph.sources)}
        count, nodes = len(numbers), []
        for node in subgraph.nodes:
            if isinstance(node, Part):
                numbers[node] = numbers[node.inputs[0]] + node.index
                continue
            numbers[node], count = count, count + node.fields.get("outputs", 1)
            inputs = [numbers[one] for one in node.inputs]
            name = "+".join(node.origins) or node.kind
            nodes.append({"kind": node.kind, "name": name, "inputs": inputs, **self.fields(node)})
        description: dict[str, Any] = {
            "inputs": [
                {"rank": one.rank, "type": one.dtype, "is_read_by_plan": one.is_read_by_plan}
                for one in subgraph.sources
            ],
            "outputs": [{"tensor": numbers[one], "type": one.dtype} for one in subgraph.results],
            "nodes": nodes,
        }
        if subgraph.in_float32:
            file = {"file": self.file} if self.file else {}
            description["in_float32"] = self.encode({"subgraph": subgraph.in_float32, **file})
        return description
