"""Keep a signal's handler as it is while C++ code installs its own."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

# More than `struct sigaction` needs on any platform. Its content is only handed back.
SIGACTION_SIZE = 256


@contextmanager
def handler_kept(number: int) -> Iterator[None]:
    # signal.signal works only in the main thread, and cannot restore a handler written in C.
    sigaction = ctypes.CDLL(None).sigaction
    earlier = ctypes.create_string_buffer(SIGACTION_SIZE)
    sigaction(number, None, earlier)
    try:
        yield
    finally:
        sigaction(number, earlier, None)
