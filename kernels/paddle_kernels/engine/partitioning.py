"""Partitions a model between the engine and Paddle.

Each block runs in stages, which are Paddle's and the engine's in turn. An operator of the engine's
joins the first stage that has its inputs, which makes the subgraphs few and large. Paddle's
operators keep their order, since they may have effects that cannot be seen from here.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .assembly import assemble
from .formats import read_program
from .formats.graph import Block, Operator, Program, Variable
from .formats.parameters import Parameters
from .nodes import Array, Weighted
from .pointwise import group_pointwise
from .sorting import LARGE, Sorting
from .subgraph import MOST_OUTPUTS, Subgraph

Step = Operator | Subgraph
FEEDS = {"data", "feed"}
# These are no work that the engine could take.
PLUMBING = {*FEEDS, "fetch", "while", "if", "2.yield", "0.combine", "0.split"}


class Left(NamedTuple):
    kind: str
    reason: str


def is_worthwhile(subgraph: Subgraph) -> bool:
    heavy = (isinstance(node, Weighted) or node.kind == "Matmul" for node in subgraph.nodes)
    return bool(subgraph.sources) and any(heavy)


class Partition:
    def __init__(
        self, program: Program, parameters: Parameters, constants: dict[Variable, Array]
    ) -> None:
        self.program, self.parameters = program, parameters
        self.sorting = Sorting(program, parameters, constants)
        # What each block becomes.
        self.blocks: dict[Block, list[Step]] = {}
        self.subgraphs: list[Subgraph] = []
        self.left: list[Left] = []
        # Steps are settled from the last to the first, so this is what the later steps read.
        self.read_by_paddle: set[Variable] = set()
        # The constants whose values the subgraphs hold, and all that those were made of.
        self.frozen: set[Variable] = set()
        self.settle_block(program.main, program.main.operators)
        self.subgraphs.reverse()
        self.left.reverse()

    def add_with_origins(self, variables: Iterable[Variable], to: set[Variable]) -> None:
        pending = list(variables)
        while pending:
            if (variable := pending.pop()) not in to:
                to.add(variable)
                pending += op.reads if (op := self.sorting.folded.get(variable)) else []

    def reads_of(self, step: Step) -> list[Variable]:
        """With what the bodies of a loop or a branch read, once those are settled."""
        if isinstance(step, Subgraph):
            return step.inputs
        inner = (one for block in step.blocks for one in self.blocks[block])
        return [*step.reads, *(variable for one in inner for variable in self.reads_of(one))]

    def is_folded(self, op: Operator) -> bool:
        return op not in self.sorting.needs and op not in self.sorting.reasons

    def invariants_of(self, loop: Operator) -> list[Operator]:
        """The operators of a loop's body whose results never change, so they can run before it."""
        (body,), invariants = loop.blocks, []
        varying = set(body.arguments)
        # A value that is carried into the next round could be overwritten there.
        carried = set(body.operators[-1].reads)
        for op in body.operators:
            is_pure = op not in self.sorting.reasons
            if is_pure and varying.isdisjoint(op.reads) and carried.isdisjoint(op.results):
                invariants.append(op)
            else:
                varying.update(op.results)
        return invariants

    def stages_of(self, operators: list[Operator]) -> dict[float, list[Operator]]:
        """Paddle has the even stages, and the engine the odd ones."""
        stages, ready = defaultdict[float, list[Operator]](list), dict[Variable, int]()
        paddles = 0
        for op in operators:
            needs = self.sorting.needs.get(op)
            inner = [
                variable for block in op.blocks for one in block.walk() for variable in one.reads
            ]
            stage = max((ready.get(one, 0) for one in needs or op.reads + inner), default=0)
            if needs is not None:
                stage |= 1
            elif op in self.sorting.reasons and op.kind not in FEEDS:
                stage = paddles = max(stage + stage % 2, paddles)
            ready |= dict.fromkeys(op.results, stage)
            if not self.is_folded(op):
                stages[math.inf if op.kind == "2.yield" else stage].append(op)
        return stages

    def settle_block(self, block: Block, own: list[Operator]) -> None:
        operators, bodies = [], dict[Block, list[Operator]]()
        for op in own:
            invariants = self.invariants_of(op) if op.kind == "while" and op.blocks else []
            operators += [*invariants, op]
            moved = set(invariants)
            bodies |= {
                body: [one for one in body.operators if one not in moved] for body in op.blocks
            }
        steps: list[Step] = []
        for stage, members in sorted(self.stages_of(operators).items(), reverse=True):
            if stage % 2 == 1:
                steps += self.settle_subgraph(members)
                continue
            for op in reversed(members):
                for body in op.blocks:
                    self.settle_block(body, bodies[body])
                steps.append(self.leave(op, self.sorting.reasons[op]))
        self.blocks[block] = self.with_folded(steps[::-1], set(filter(self.is_folded, operators)))

    def leave(self, op: Operator, reason: str) -> Operator:
        self.add_with_origins(op.reads, self.read_by_paddle)
        if op.kind not in PLUMBING:
            self.left.append(Left(op.kind, reason))
        return op

    def settle_subgraph(self, operators: list[Operator]) -> list[Step]:
        """Gives the steps from the last to the first."""
        subgraph = assemble(operators, self.sorting.knowledge, self.read_by_paddle)
        self.parameters.release()
        if not is_worthwhile(subgraph):
            reason = "no convolution or matrix product of an input is next to it"
            return [self.leave(op, reason) for op in reversed(operators)]
        if len(subgraph.outputs) > MOST_OUTPUTS:
            half = len(operators) // 2
            if not half:
                return [self.leave(operators[0], "it has too many results")]
            return self.settle_subgraph(operators[half:]) + self.settle_subgraph(operators[:half])
        group_pointwise(subgraph)
        self.subgraphs.append(subgraph)
        self.read_by_paddle.update(subgraph.inputs)
        reads = {variable for op in operators for variable in op.reads}
        self.add_with_origins(reads.difference(subgraph.inputs), self.frozen)
        return [subgraph]

    def with_folded(self, steps: list[Step], unplaced: set[Operator]) -> list[Step]:
        """Put each folded operator that Paddle needs just before the first step that needs it."""
        placed: list[Step] = []

        def place(step: Step) -> None:
            for variable in self.reads_of(step):
                if (op := self.sorting.folded.get(variable)) and op in unplaced:
                    unplaced.remove(op)
                    place(op)
            placed.append(step)

        for step in steps:
            place(step)
        return placed


def partition(program: bytes, parameters: bytes | Path) -> Partition:
    model = read_program(program)
    stored = Parameters(parameters, model.parameters)
    arrays = {one: stored.array(name, one.dtype) for name, one in model.parameters.items()}
    constants = {
        one: values for one, values in arrays.items() if values is not None and not one.mutable
    }
    # Constants that overflow are looked for afterwards.
    with np.errstate(all="ignore"):
        parts = Partition(model, stored, constants)
        # Large weights that Paddle must load anyway are taken from it, and not held a second time.
        both = parts.frozen & parts.read_by_paddle & constants.keys()
        if doubled := {one for one in both if constants[one].size >= 16 * LARGE}:
            rest = {one: values for one, values in constants.items() if one not in doubled}
            parts = Partition(model, stored, rest)
    return parts
