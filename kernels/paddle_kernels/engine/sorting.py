"""Tries each operator by itself, to sort them into the folded, the engine's and Paddle's."""

import math
from collections import defaultdict

from .folding import Folder
from .formats.graph import Operator, Program, Variable
from .formats.parameters import Parameters
from .lowering import Knowledge, Scope, Unsupported, lower
from .lowering.operands import require
from .nodes import TYPES, Array, Constant

# Weights of fewer elements may be held more than once.
LARGE = 1 << 14
# Reading weights makes their pages resident. They are released after about this many elements.
ELEMENTS_BETWEEN_RELEASES = 1 << 19


class Sorting:
    def __init__(
        self, program: Program, parameters: Parameters, constants: dict[Variable, Array]
    ) -> None:
        self.knowledge = Knowledge(program.format, dict(constants), Folder())
        self.read = {variable for op in program.main.walk() for variable in op.reads}
        # The operators that make constants and lists. Paddle runs one only if it needs the result.
        self.folded: dict[Variable, Operator] = {}
        # The engine's operators, with the variables that they need at run time.
        self.needs: dict[Operator, list[Variable]] = {}
        self.reasons: dict[Operator, str] = {}
        unreleased = 0
        for op in program.main.walk():
            try:
                self.sort(op)
            except Unsupported as reason:
                self.reasons[op] = str(reason)
            except (ArithmeticError, LookupError, TypeError, ValueError):
                self.reasons[op] = "its arguments are unusual"
            unreleased += sum(math.prod(one.shape or ()) for one in op.reads if one in constants)
            if unreleased > ELEMENTS_BETWEEN_RELEASES:
                parameters.release()
                unreleased = 0
        self.find_shared_weights()

    def sort(self, op: Operator) -> None:
        knowledge = self.knowledge
        changing = any(variable.mutable for variable in op.reads + op.results)
        require(not changing, "its tensors are changed in place or in a loop")
        if op.kind == "0.combine":
            knowledge.lists[op.results[0]], self.folded[op.results[0]] = op.reads, op
            return
        scope = Scope(knowledge)
        results = lower(op, scope)
        require(self.read.isdisjoint(set(op.results) - set(results)), "its side results are used")
        nodes = [knowledge.folder.folded(node) for node in results.values()]
        if all(isinstance(node, Constant) for node in nodes):
            for variable, node in zip(results, nodes, strict=True):
                knowledge.constants[variable] = node.values  # type: ignore[attr-defined]
                self.folded[variable] = op
            return
        require(scope.types <= set(TYPES), "the engine does not have its type")
        self.needs[op] = list(scope.nodes)
        knowledge.computed |= results

    def find_shared_weights(self) -> None:
        uses = defaultdict[int, list[object]](list)
        for op in self.needs:
            for variable in op.reads:
                values = self.knowledge.constants.get(variable)
                if values is not None and values.size >= LARGE:
                    turned = [value for name, value in op.attributes.items() if "trans" in name]
                    uses[values.ctypes.data].append((op.kind, values.strides, *turned))
        self.knowledge.shared = {
            address: len(set(ways)) for address, ways in uses.items() if ways[1:]
        }
