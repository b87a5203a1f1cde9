"""Divides a model between the engine and Paddle.

Operators keep their order. Each is folded before the run, lowered into the engine, or left. A run
of the first two kinds becomes a stretch, and the folded ones that Paddle still needs follow it.
"""

import itertools
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .assembly import assemble, lower
from .formats import read_program
from .formats.graph import Operator, Program, Variable
from .formats.parameters import Parameter, read_parameters
from .lowering import FOLDS, Operands, Scope, Unsupported
from .lowering.rearranging import may_keep_an_axis
from .lowering.scope import require
from .nodes import Weighted
from .stretch import MOST_OUTPUTS, Stretch

# Feeding and fetching are no work that the engine could take.
ENDS = {"data", "feed", "fetch"}


class Left(NamedTuple):
    kind: str
    reason: str


@dataclass
class Division:
    program: Program
    parameters: dict[Variable, Parameter]
    # What the main block becomes.
    steps: list[Operator | Stretch] = field(default_factory=list)
    left: list[Left] = field(default_factory=list)

    @property
    def stretches(self) -> list[Stretch]:
        return [step for step in self.steps if isinstance(step, Stretch)]

    @property
    def taken(self) -> list[Operator]:
        return [op for stretch in self.stretches for op in stretch.operators]

    def unused_parameters(self) -> set[Variable]:
        """Those that Paddle need not load, as only the engine reads them."""
        unused = set(self.parameters)
        for step in self.steps:
            if isinstance(step, Stretch):
                unused.difference_update(step.inputs)
            elif step.kind != "parameter":
                unused.difference_update(step.reads, step.results)
        if unused and len(unused) == len(self.parameters):
            # Paddle cannot load a file that is empty.
            unused.remove(min(self.parameters, key=lambda one: len(self.parameters[one].record)))
        return unused


class Divider:
    def __init__(self, program: Program, parameters: dict[Variable, Parameter]) -> None:
        self.division = Division(program, parameters)
        self.known = {
            variable: parameter.array
            for variable, parameter in parameters.items()
            if parameter.array is not None and not variable.mutable
        }
        self.read = {variable for op in program.operators for variable in op.reads}
        self.folded: set[Operator] = set()
        self.reasons: dict[Operator, str] = {}
        # Those that may have more axes at run time than the model declares.
        self.unsure_of_rank: set[Variable] = set()
        # What the steps that are settled so far read. They are settled from the last to the first.
        self.wanted: set[Variable] = set()

    def sort(self, op: Operator, scope: Scope) -> None:
        if self.unsure_of_rank.intersection(op.reads) or (
            op.kind == "squeeze" and may_keep_an_axis(Operands(op, scope))
        ):
            self.unsure_of_rank.update(op.results)
            raise Unsupported("its number of axes is open, after a squeeze of a dynamic axis")
        require(not op.obstacle, op.obstacle)
        changing = any(variable.mutable for variable in op.reads + op.results)
        require(not changing, "its tensors are changed in place or in a loop")
        if op.kind in FOLDS:
            with suppress(Unsupported):
                self.known[op.results[0]] = FOLDS[op.kind](Operands(op, scope))
                self.folded.add(op)
                return
        results = lower(op, scope)
        require(not self.read & (set(op.results) - set(results)), "its side results are used")

    def sort_all(self) -> None:
        # Each operator is tried by itself, on inputs of their declared ranks.
        for op in self.division.program.operators:
            try:
                self.sort(op, Scope(self.known))
            except Unsupported as reason:
                self.reasons[op] = str(reason)
            except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
                self.reasons[op] = "its arguments are unusual"

    def keep(self, op: Operator, reason: str = "") -> None:
        self.division.steps.append(op)
        self.wanted.update(op.reads)
        if reason and op.kind not in ENDS:
            self.division.left.append(Left(op.kind, reason))

    def keep_folded(self, operators: list[Operator]) -> None:
        for op in reversed(operators):
            # Which parameters go is decided last, since their file must change with them.
            if op.kind == "parameter" or self.wanted.intersection(op.results):
                self.keep(op)

    def settle(self, run: list[Operator]) -> None:
        before = len(self.division.steps), set(self.wanted)
        self.keep_folded([op for op in run if op in self.folded])
        stretch = assemble([op for op in run if op not in self.folded], self.known, self.wanted)
        pays = any(isinstance(node, Weighted) or node.kind == "Matmul" for node in stretch.nodes)
        if pays and stretch.sources and len(stretch.results) <= MOST_OUTPUTS:
            self.division.steps.append(stretch)
            self.wanted.update(stretch.inputs)
            return
        del self.division.steps[before[0] :]
        self.wanted = before[1]
        if pays and stretch.sources:
            self.settle(run[len(run) // 2 :])
            self.settle(run[: len(run) // 2])
            return
        for op in reversed(run):
            if op in self.folded:
                self.keep_folded([op])
            else:
                self.keep(op, "no convolution or matrix product of an input is next to it")

    def divide(self) -> Division:
        self.sort_all()
        backwards = reversed(self.division.program.operators)
        for left, operators in itertools.groupby(backwards, self.reasons.__contains__):
            if left:
                for op in operators:
                    self.keep(op, self.reasons[op])
            else:
                self.settle(list(operators)[::-1])
        self.division.steps.reverse()
        self.division.left.reverse()
        return self.division


def divide(program: bytes, parameters: bytes | Path) -> Division:
    model = read_program(program)
    # Weights that overflow are looked for afterwards.
    with np.errstate(all="ignore"):
        return Divider(model, read_parameters(parameters, model.parameters)).divide()
