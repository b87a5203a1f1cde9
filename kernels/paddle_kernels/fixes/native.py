"""The compiled fixes. Their library runs on any CPU."""

import ctypes
import functools
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

FILE = Path(__file__).parent.with_name("libpaddle_fixes.so")


@functools.cache
def library() -> ctypes.PyDLL:
    return ctypes.PyDLL(str(FILE))


def install(name: str, *arguments: object) -> None:
    """Call paddle_fixes_NAME, which returns null, or the name of what it could not find."""
    function = getattr(library(), f"paddle_fixes_{name}")
    function.restype = ctypes.c_char_p
    if missing := function(*arguments):
        raise LookupError(f"Paddle has no {missing.decode()}")


def installer(name: str) -> Callable[[ModuleType], None]:
    return lambda _: install(name)
