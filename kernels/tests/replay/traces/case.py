"""One call of a loop, with the result that it must give."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Case:
    name: str
    inputs: Sequence[Any]
    # Computes the result from the inputs, in whatever precision they come.
    formula: Callable[..., Any]
    attributes: Sequence[float] = (0, 0)
    in_place: bool = False
    # Where terms can cancel, errors are measured in ULP of this function of the inputs.
    magnitude: Callable[..., Any] | None = None
    # The input that the loop writes to, if the formula gives that and not the main output.
    side_output: int | None = None
