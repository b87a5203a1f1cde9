"""A stretch: nodes that run as one operator, and the bytes that src/engine/reader.h reads."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .formats.graph import Operator, Variable
from .nodes import Input, Node

# src/operator/operator.cc declares an operator for each number of outputs up to this.
MOST_OUTPUTS = 16


def words(field: Any) -> Iterator[Any]:
    """A tuple is its items, a list holds integers, and an array becomes float32."""
    if isinstance(field, tuple):
        for item in field:
            yield from words(item)
    elif isinstance(field, list):
        yield struct.pack(f"<{len(field) + 1}q", len(field), *field)
    elif isinstance(field, int | float):
        yield struct.pack("<q" if isinstance(field, int) else "<d", field)
    else:
        data = field.encode() if isinstance(field, str) else np.ascontiguousarray(field, "float32")
        size = memoryview(data).nbytes
        yield from (struct.pack("<q", size), data, bytes(-size % 8))


@dataclass
class Stretch:
    operators: list[Operator]
    sources: list[Input]
    # Each comes after those that it reads.
    nodes: list[Node]
    results: dict[Variable, Node]

    @property
    def inputs(self) -> list[Variable]:
        return [source.variable for source in self.sources]

    @property
    def outputs(self) -> list[Variable]:
        return list(self.results)

    def serialize(self) -> bytes:
        numbers = {node: number for number, node in enumerate([*self.sources, *self.nodes])}
        entries = tuple(
            (
                "+".join(node.origins),
                [numbers[one] for one in node.inputs],
                node.kind,
                node.fields(),
            )
            for node in self.nodes
        )
        ranks = [source.rank for source in self.sources]
        outputs = [numbers[node] for node in self.results.values()]
        return b"".join(words((ranks, outputs, len(entries), entries)))
