"""Hands subgraphs to the engine's C interface in src/engine/registry.cc. This needs no Paddle."""

import ctypes
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import cores
from .formats.parameters import Parameters
from .nodes import Array
from .serialization import Serializer
from .subgraph import Subgraph

int64 = ctypes.c_int64
Allocator = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int, ctypes.POINTER(int64))


def call(function: Any, *arguments: object) -> None:
    function.restype = ctypes.c_char_p
    if failure := function(*arguments):
        raise ValueError(failure.decode())


class Prepared:
    """A model's subgraphs, with their weights packed. They exist for as long as this does."""

    def __init__(
        self,
        library: ctypes.CDLL,
        subgraphs: Sequence[Subgraph],
        threads: int = 1,
        parameters: Parameters | None = None,
    ) -> None:
        self.library, first = library, int64()

        def locate(array: Array) -> tuple[int, bool]:
            address = array.ctypes.data
            return address, bool(parameters and parameters.is_mapped(address))

        serializer = Serializer(locate, parameters.identity() if parameters else None)
        description = serializer.encode(subgraphs)
        size, usable = int64(len(description)), max(cores.usable(), threads)
        call(
            library.paddle_kernels_prepare, description, size, threads, usable, ctypes.byref(first)
        )
        # The engine reads the float32 weights if float16 overflows. Most are views of the file.
        has_float16 = any(subgraph.in_float32 for subgraph in subgraphs)
        self.weights = [one for one in serializer.arrays if has_float16 and one.dtype != "float16"]
        self.numbers = range(first.value, first.value + len(subgraphs))
        # At exit, another thread may still be running the model.
        release = library.paddle_kernels_release
        releasing: Any = weakref.finalize(self, release, first, int64(len(subgraphs)))
        releasing.atexit = False

    def run(self, index: int, inputs: Sequence[Array]) -> list[Array]:
        """Run one subgraph by itself. A predictor runs it through Paddle's executor instead."""
        outputs = []

        def allocate(dtype: bytes, rank: int, sizes: Any) -> int:
            outputs.append(np.empty(sizes[:rank], dtype.decode()))
            return int(outputs[-1].ctypes.data)

        serializer = Serializer()
        arrays = serializer.encode([np.asarray(one, order="C") for one in inputs])
        number, size = int64(self.numbers[index]), int64(len(arrays))
        call(self.library.paddle_kernels_run, number, arrays, size, Allocator(allocate))
        return outputs

    def time_into(self, index: int, seconds: Array | None) -> None:
        """From now on add each step's time to its element, and the outputs' to one more."""
        address = ctypes.c_void_p(None if seconds is None else seconds.ctypes.data)
        self.library.paddle_kernels_time(int64(self.numbers[index]), address)
