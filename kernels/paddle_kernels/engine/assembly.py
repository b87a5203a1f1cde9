"""Lowers a run of operators, and fuses their nodes into a subgraph."""

from collections.abc import Set

from .formats.graph import Operator, Variable
from .lowering import Knowledge, Scope, lower
from .nodes import Node, reachable
from .subgraph import Subgraph, fused


def assemble(operators: list[Operator], knowledge: Knowledge, wanted: Set[Variable]) -> Subgraph:
    """`wanted` are the variables that are read after these operators."""
    scope, seen = Scope(knowledge), dict[Node, None]()
    results: dict[Variable, Node] = {}
    for op in operators:
        nodes = lower(op, scope)
        for node in reachable(list(nodes.values()), seen):
            node.origins = [op.kind]
        scope.nodes |= nodes
        results |= {variable: node for variable, node in nodes.items() if variable in wanted}
    subgraph = fused(seen, list(results.values()))
    subgraph.operators, subgraph.outputs = operators, list(results)
    return subgraph
