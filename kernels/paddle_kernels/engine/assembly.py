"""Turns a run of operators into a stretch."""

from collections.abc import Iterable
from typing import Any

from .formats.graph import Operator, Variable
from .fusion import fuse
from .lowering import RULES, Operands, Scope
from .lowering.scope import MOST_AXES, require
from .nodes import Input, Node
from .stretch import Stretch


def reachable(results: Iterable[Node], seen: dict[Node, None]) -> list[Node]:
    """Adds the nodes that these need to `seen`, each after its inputs. Returns the new ones."""
    new, pending = [], list(results)[::-1]
    while pending:
        if missing := [one for one in pending[-1].inputs if one not in seen]:
            pending += missing[::-1]
        elif (node := pending.pop()) not in seen:
            seen[node] = None
            new.append(node)
    return new


def lower(op: Operator, scope: Scope) -> dict[Variable, Node]:
    """The node of each main result. Raises Unsupported."""
    require(op.kind in RULES, "the engine does not know this operator")
    outcome = RULES[op.kind](Operands(op, scope))
    results = dict(
        zip(op.results, outcome if isinstance(outcome, list) else [outcome], strict=False)
    )
    for variable, node in results.items():
        require(variable.dtype == "float32", "its result is not float32")
        require(node.rank <= MOST_AXES, f"its result has over {MOST_AXES} axes")
        declared = node.rank if variable.shape is None else len(variable.shape)
        require(node.rank == declared, "its result's number of axes depends on the sizes")
    return results


def assemble(
    operators: list[Operator], known: dict[Variable, Any], wanted: set[Variable]
) -> Stretch:
    """`wanted` are the variables that are read after these operators."""
    scope, seen = Scope(known), dict[Node, None]()
    results: dict[Variable, Node] = {}
    for op in operators:
        nodes = lower(op, scope)
        for node in reachable(nodes.values(), seen):
            node.origins = [op.kind]
        scope.nodes |= nodes
        results |= {variable: node for variable, node in nodes.items() if variable in wanted}

    def needed(nodes: Iterable[Node]) -> list[Node]:
        live = set(reachable(results.values(), {}))
        return [node for node in nodes if node in live]

    fused, replaced = fuse(needed(seen), results.values())
    results = {variable: replaced.get(node, node) for variable, node in results.items()}
    fused = needed(fused)
    sources = [node for node in fused if isinstance(node, Input)]
    return Stretch(operators, sources, [n for n in fused if not isinstance(n, Input)], results)
