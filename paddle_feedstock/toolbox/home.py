"""Make up for a container that gives its user no name or no home folder."""

import os
import pwd
from contextlib import suppress
from pathlib import Path

from .messages import Failure
from .storage import cache, writable_cache


def is_usable() -> bool:
    with suppress(RuntimeError):
        return os.environ.get("HOME") != "" and os.access(Path.home(), os.R_OK | os.X_OK)
    return False


def provide() -> None:
    """pip, rattler and conda all look for their settings at home, and fail if they cannot."""
    try:
        pwd.getpwuid(os.getuid())
    except KeyError:
        os.environ.setdefault("USER", f"user{os.getuid()}")
    # Without a cache there is no place for a home. A command that needs one says so itself.
    with suppress(Failure):
        if not is_usable():
            os.environ["PADDLE_FEEDSTOCK_CACHE"] = str(writable_cache())
            (cache() / "home").mkdir(exist_ok=True)
            os.environ["HOME"] = str(cache() / "home")
