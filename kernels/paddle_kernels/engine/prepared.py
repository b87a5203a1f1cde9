"""Hands stretches to the C++ side, and writes the program that calls them."""

import ctypes
import functools
import weakref
from typing import Any

from .. import library
from .division import Division
from .formats.graph import Call, Operator
from .stretch import Stretch


@functools.cache
def engine() -> ctypes.CDLL:
    """The library, with its operators made known to Paddle."""
    from paddle.base import core

    loaded = library.loaded()
    assert loaded
    # This way the call keeps the GIL, so no other thread's extension is loaded in between.
    ctypes.PyDLL(str(library.FILE)).paddle_kernels_declare_operators()
    core.load_op_meta_info_and_register_op(str(library.FILE))
    loaded.paddle_kernels_prepare.argtypes = ctypes.c_char_p, ctypes.c_size_t, ctypes.c_int
    loaded.paddle_kernels_prepare.restype = ctypes.c_int64
    loaded.paddle_kernels_release.argtypes = (ctypes.c_int64,)
    loaded.paddle_kernels_time.argtypes = ctypes.c_int64, ctypes.c_void_p
    return loaded


class Rewritten:
    """A program in its own format, and its parameters. It runs for as long as this exists."""

    def __init__(self, division: Division, threads: int) -> None:
        self.numbers: list[int] = []
        steps = [
            step if isinstance(step, Operator) else self.prepare(step, threads)
            for step in division.steps
        ]
        unused = division.unused_parameters()
        self.program = division.program.write(steps, unused)
        kept = [one for variable, one in division.parameters.items() if variable not in unused]
        self._parameters = [parameter.record for parameter in kept]

    def take_parameters(self) -> bytes:
        """Only once, so that this object does not hold a second copy for its whole life."""
        records, self._parameters = self._parameters, []
        return b"".join(records)

    @property
    def stretch_count(self) -> int:
        return len(self.numbers)

    def prepare(self, stretch: Stretch, threads: int) -> Call:
        serialized = stretch.serialize()
        number = engine().paddle_kernels_prepare(serialized, len(serialized), threads)
        if not number:
            raise MemoryError("the engine could not prepare a stretch")
        # At exit, another thread may still be running the model.
        release: Any = weakref.finalize(self, engine().paddle_kernels_release, number)
        release.atexit = False
        self.numbers.append(number)
        return Call(number, stretch.inputs, stretch.outputs)
