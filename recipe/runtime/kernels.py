"""Put the package's vector kernels in front of Paddle's own, and show what they do."""

import ctypes
import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

LIBRARIES = Path(__file__).parent.parent / "libs"
LIBRARY = LIBRARIES / "libpaddle_kernels.so"

_library: ctypes.CDLL | None = None


class Calls(NamedTuple):
    taken: int
    # These went to Paddle's own kernel.
    passed: int


def install() -> None:
    global _library
    # A package built with --scalar has no library.
    if os.environ.get("PADDLE_KERNELS") == "0" or not LIBRARY.exists():
        return
    # Convolutions use the BLAS that Paddle uses, and so follow its thread settings.
    mklml = LIBRARIES / "libmklml_intel.so"
    blas = ctypes.CDLL(str(mklml if mklml.exists() else LIBRARIES / "libphi_core.so"))
    _library = ctypes.CDLL(str(LIBRARY))
    _library.paddle_kernels_enable.restype = ctypes.c_bool
    _library.paddle_kernels_tally.restype = ctypes.c_char_p
    _library.paddle_kernels_install(blas.cblas_sgemm)


def calls() -> dict[tuple[str, str], Calls]:
    """Count this process's calls by kernel and dtype. It is empty where the kernels are off."""
    counts = {}
    numbers = (ctypes.c_int64 * 3)()
    for index in itertools.count():
        name = _library and _library.paddle_kernels_tally(ctypes.c_size_t(index), numbers)
        if not name:
            break
        counts[name.decode(), f"float{numbers[0]}"] = Calls(*numbers[1:])
    return counts


@contextmanager
def turned_off() -> Iterator[None]:
    """Run Paddle's own kernels for a while, in every thread."""
    was_on = _library and _library.paddle_kernels_enable(False)
    try:
        yield
    finally:
        if _library and was_on:
            _library.paddle_kernels_enable(True)
