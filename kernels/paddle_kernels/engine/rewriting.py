"""Writes the program in which each subgraph is one operator, and keeps what that program needs."""

import ctypes
import functools
from typing import IO

from .. import library
from .formats.graph import Call
from .formats.parameters import PLACEHOLDER_RECORD
from .halving import halved
from .partitioning import Partition
from .runtime import Prepared
from .subgraph import Subgraph


@functools.cache
def library_with_operators() -> ctypes.CDLL:
    from paddle.base import core

    loaded = library.loaded()
    assert loaded
    # This way the call keeps the GIL, so no other thread's extension is loaded in between.
    ctypes.PyDLL(str(library.FILE)).paddle_kernels_declare_operators()
    core.load_op_meta_info_and_register_op(str(library.FILE))
    return loaded


class Rewritten:
    """A program in its own format, and its parameters. It runs for as long as this exists."""

    def __init__(self, partition: Partition, threads: int, in_float16: bool) -> None:
        self.parameters, subgraphs = partition.parameters, partition.subgraphs
        # What the engine runs, which has casts of its own in float16.
        run = halved(subgraphs, self.parameters.release) if in_float16 else subgraphs
        self.step_kinds = [[node.kind for node in subgraph.steps] for subgraph in run]
        self.prepared = Prepared(library_with_operators(), run, threads, self.parameters)
        self.parameters.release()
        self.numbers = self.prepared.numbers
        calls = {
            subgraph: Call(number, subgraph.inputs, subgraph.outputs)
            for subgraph, number in zip(subgraphs, self.numbers, strict=True)
        }
        blocks = {
            block: [calls[step] if isinstance(step, Subgraph) else step for step in steps]
            for block, steps in partition.blocks.items()
        }
        self.program = partition.program.write(blocks, partition.read_by_paddle)
        named = partition.program.parameters.items()
        self.kept = [name for name, variable in named if variable in partition.read_by_paddle]
        # The parameters whose values the engine holds, so that writing to them would do nothing.
        self.frozen = {name for name, variable in named if variable in partition.frozen}

    def write_parameters(self, file: IO[bytes]) -> None:
        """Write those that the rewritten program needs."""
        self.parameters.write(file, self.kept)
        if not self.kept:
            file.write(PLACEHOLDER_RECORD)

    def write_original_parameters(self, file: IO[bytes]) -> None:
        self.parameters.write(file, self.parameters.records)

    def shrink(self) -> None:
        """Give back the memory of an input that was larger than the usual ones."""
        self.prepared.library.paddle_kernels_trim()
