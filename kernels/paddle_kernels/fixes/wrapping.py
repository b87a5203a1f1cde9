"""Put a function of ours in the place of one of Paddle's, at most once."""

import functools
from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]

# A list, because the methods of pybind11 have no hash.
_replacements: list[Function] = []


def replace(owner: object, name: str, make: Callable[[Function], Function]) -> None:
    """`make` is given the original function, and returns the one that takes its place."""
    original = getattr(owner, name, None)
    full_name = f"{getattr(owner, '__name__', owner)}.{name}"
    if not callable(original):
        raise LookupError(f"Paddle has no function {full_name}")
    if original in _replacements:
        raise LookupError(f"another fix has wrapped {full_name} already")
    replacement = functools.wraps(original)(make(original))
    _replacements.append(replacement)
    setattr(owner, name, replacement)


def wrap(owner: object, name: str, around: Function) -> None:
    """`around` is called with the original function, and then the caller's arguments."""
    replace(owner, name, lambda original: lambda *args, **kwargs: around(original, *args, **kwargs))
