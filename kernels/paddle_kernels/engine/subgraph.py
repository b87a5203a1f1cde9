"""A subgraph: fused nodes that run as one operator."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from .formats.graph import Operator, Variable
from .fusion import fuse
from .nodes import Input, Node, Part, reachable

# src/operator/operator.cc declares an operator for each number of outputs up to this.
MOST_OUTPUTS = 16


@dataclass(eq=False)
class Subgraph:
    sources: list[Input]
    # Each comes after those that it reads.
    nodes: list[Node]
    results: list[Node]
    # Paddle's operators that it replaces, and the variables that its results are.
    operators: list[Operator] = field(default_factory=list)
    outputs: list[Variable] = field(default_factory=list)
    # Of a subgraph in float16, the one that it was made from.
    in_float32: "Subgraph | None" = None

    @property
    def inputs(self) -> list[Variable]:
        return [source.variable for source in self.sources if source.variable]

    @property
    def steps(self) -> list[Node]:
        """The nodes that the engine has classes for."""
        return [node for node in self.nodes if not isinstance(node, Part)]


def fused(nodes: Iterable[Node], results: Sequence[Node]) -> Subgraph:
    """`nodes` are in the order in which they should run. Those that are not needed are dropped."""

    def needed(nodes: Iterable[Node]) -> list[Node]:
        live = set(reachable(results, {}))
        return [node for node in nodes if node in live]

    nodes, replaced = fuse(needed(nodes), results)
    results = [replaced.get(node, node) for node in results]
    nodes = needed(nodes)
    for node in reversed(nodes):
        if node.is_read_by_plan and node.kind != "ShapeOf":
            for one in node.inputs:
                one.is_read_by_plan = True
    sources = [node for node in nodes if isinstance(node, Input)]
    return Subgraph(sources, [node for node in nodes if not isinstance(node, Input)], results)
