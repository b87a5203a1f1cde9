"""A model's operators, in one form for both of Paddle's formats."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, Protocol

# Paddle cannot load an empty file of parameters. A model that has none left gets this one.
PLACEHOLDER = "paddle_kernels_placeholder"
# JSON gives inputs and outputs by position, and a .pdmodel by name.
Slot = int | str


@dataclass(eq=False)
class Variable:
    name: str | int
    # As numpy names it. It is empty for a list, a tensor of sequences, and the like.
    dtype: str
    # As declared, or None. A model may be fed other sizes, so only the rank is relied on.
    shape: tuple[int, ...] | None
    # Written more than once, or in place. Only Paddle knows what it holds at each moment.
    mutable: bool = False


@dataclass(eq=False)
class Operator:
    # As its format names it.
    kind: str
    # An optional input that is left out has no entry.
    inputs: dict[Slot, list[Variable]]
    attributes: dict[str, Any]
    outputs: dict[Slot, list[Variable]]
    # All that it reads. In a .pdmodel, that includes what its loops and branches read.
    reads: list[Variable]
    # The operator as its format holds it.
    entry: Any = field(repr=False)
    # The bodies of a loop or a branch, in JSON.
    blocks: list["Block"] = field(default_factory=list)

    @property
    def results(self) -> list[Variable]:
        return [variable for slot in self.outputs.values() for variable in slot]


@dataclass(eq=False)
class Block:
    operators: list[Operator]
    arguments: list[Variable] = field(default_factory=list)
    entry: Any = field(default=None, repr=False)

    def walk(self) -> Iterator[Operator]:
        """Its operators, each followed by those in its loops and branches."""
        for op in self.operators:
            yield op
            for block in op.blocks:
                yield from block.walk()


@dataclass
class Call:
    """The operator that runs a prepared subgraph."""

    number: int
    inputs: list[Variable]
    outputs: list[Variable]

    @property
    def kind(self) -> str:
        return f"paddle_kernels_subgraph_{len(self.outputs)}"


class Program(Protocol):
    # "json" or "pdmodel"
    format: str
    main: Block
    # Those that the file of parameters holds, by the names under which they are saved.
    parameters: dict[str, Variable]

    def write(
        self, blocks: Mapping[Block, Sequence[Operator | Call]], kept: Set[Variable]
    ) -> bytes:
        """The program with these operators in its blocks, and only the parameters in `kept`."""
