"""A model's main block, in the names that Paddle 3 gives to operators and their arguments."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from typing import Any, Protocol


@dataclass(eq=False)
class Variable:
    name: str | int
    # As numpy names it. It is empty for what is no tensor of numbers.
    dtype: str
    # As declared, or None. A model may be fed other sizes, so only the rank is relied on.
    shape: tuple[int, ...] | None
    # Written more than once, or in place. Only Paddle knows what it holds when.
    mutable: bool = False


@dataclass(eq=False)
class Operator:
    kind: str
    # Attributes, and inputs as variables or lists of them.
    arguments: dict[str, Any]
    # All that it reads, in its loops and branches too.
    reads: list[Variable]
    # The main result comes first.
    results: list[Variable]
    # The operator as its format holds it.
    entry: Any = field(repr=False)
    # Why its arguments cannot be trusted, if so.
    obstacle: str = ""


@dataclass
class Call:
    """The operator that runs a prepared stretch."""

    number: int
    inputs: list[Variable]
    outputs: list[Variable]

    @property
    def kind(self) -> str:
        return f"paddle_kernels_stretch_{len(self.outputs)}"


class Program(Protocol):
    operators: list[Operator]
    # By the names under which they are saved.
    parameters: dict[str, Variable]

    def write(self, operators: Sequence[Operator | Call], dropped: Set[Variable]) -> bytes:
        """The program, with these operators as its main block, and without these parameters."""
