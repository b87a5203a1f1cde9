"""Write a list of operators for replay.h, and read what it computed. Needs numpy."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

# The first attribute of a pool, in the order of `Pooling` in src/loops.h.
MAX, AVERAGE_WITH_PADDING, AVERAGE_WITHOUT_PADDING = range(3)


@dataclass(frozen=True)
class Value:
    """An operator's output, which later operators name by its number."""

    number: int
    shape: tuple[int, ...]
    element_bytes: int


@dataclass
class Trace:
    operators: IO[str]
    constants: IO[bytes]
    next_number: int = 0

    def constant(self, array: Any) -> Value:
        self.constants.write(array.tobytes())
        return self.write("constant", array.shape, array.itemsize)

    def compute(
        self,
        name: str,
        shape: Sequence[int],
        inputs: Sequence[Value],
        attributes: Sequence[float] = (),
        in_place: bool = False,
    ) -> Value:
        """kernels.cc shows which inputs and attributes each operator takes."""
        return self.write(name, shape, inputs[0].element_bytes, inputs, attributes, in_place)

    def output(self, *values: Value) -> None:
        """Keep these values as one result. No value so far can be used again."""
        self.compute("output", (), values)
        self.next_number = 0

    def write(
        self,
        name: str,
        shape: Sequence[int],
        element_bytes: int,
        inputs: Sequence[Value] = (),
        attributes: Sequence[float] = (),
        in_place: bool = False,
    ) -> Value:
        lists = (shape, [value.number for value in inputs], [float(a) for a in attributes])
        words = [word for items in lists for word in (len(items), *items)]
        print(name, element_bytes, int(in_place), *words, file=self.operators)
        self.next_number += 1
        return Value(self.next_number - 1, tuple(shape), element_bytes)


@contextmanager
def new_trace(folder: Path) -> Iterator[Trace]:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "operators").open("w") as operators, (folder / "constants").open("wb") as data:
        yield Trace(operators, data)


def read_result(results: IO[bytes], shape: Sequence[int], dtype: Any) -> Any:
    """Return the next result, or None if an operator that led to it was declined."""
    declined = results.read(1) != b"\0"
    data = results.read(math.prod(shape) * np.dtype(dtype).itemsize)
    array = np.frombuffer(data, dtype).reshape(shape)
    return None if declined else array
