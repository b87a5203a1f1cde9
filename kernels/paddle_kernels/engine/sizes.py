"""Sizes that are known only at run time, and the nodes that take them."""

from dataclasses import dataclass
from typing import Any

from .formats.graph import Variable
from .nodes import Node


@dataclass(frozen=True)
class Size:
    """A constant, times the sizes that some variables have along some axes at run time."""

    factor: int
    axes: tuple[tuple[Variable, int], ...] = ()

    def __mul__(self, other: "Size | int") -> "Size":
        if isinstance(other, Size):
            return Size(self.factor * other.factor, self.axes + other.axes)
        return Size(self.factor * int(other), self.axes)

    __rmul__ = __mul__


@dataclass(frozen=True)
class Measure:
    """A Size whose variables have been replaced by nodes."""

    factor: int
    axes: tuple[tuple[Node, int], ...] = ()


def sizes_of(x: Node, first: int = 0, end: int | None = None) -> list[Measure]:
    return [Measure(1, ((x, axis),)) for axis in range(x.rank)[first:end]]


def joined(sizes: list[Measure]) -> Measure:
    """The size of the one axis that several of `sizes_of` become."""
    return Measure(1, tuple(axis for size in sizes for axis in size.axes))


def measuring(kind: str, x: Node, rank: int, settings: list[Any]) -> Node:
    """A node whose settings hold Measures. It takes each node that they measure as an input."""
    inputs = [x]

    def field_of(setting: Any) -> Any:
        if not isinstance(setting, Measure):
            return setting
        inputs.extend(dict.fromkeys(node for node, _ in setting.axes if node not in inputs))
        return setting.factor, [
            n for node, axis in setting.axes for n in (inputs.index(node), axis)
        ]

    return Node(kind, inputs, rank, tuple(map(field_of, settings)))


def reshape(x: Node, sizes: list[Measure]) -> Node:
    return measuring("Reshape", x, len(sizes), [len(sizes), *sizes])
