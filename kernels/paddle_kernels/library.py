"""Load the shared library, put its kernels in front of Paddle's own, and show what they do."""

import ctypes
import functools
import importlib
import itertools
import json
import logging
import os
import platform
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from . import cores

FILE = Path(__file__).with_name("libpaddle_kernels.so")
BUILT_FOR = FILE.with_name("built_for.json")

_library: ctypes.CDLL | None = None
_obstacle = "Paddle has not started it"


class Calls(NamedTuple):
    taken: int
    # These went to Paddle's own kernel.
    passed: int


def require_same_paddle(version: object) -> None:
    """The library shares C++ types with Paddle, so under another build it could crash."""
    built_for = json.loads(BUILT_FOR.read_bytes())
    found = {name: getattr(version, name, "") for name in built_for}
    if found != built_for:
        then, now = built_for["full_version"], found["full_version"]
        other = "another build of it" if then == now else now
        raise ImportError(f"it was built for Paddle {then}, and this is {other}")


def stand_aside(reason: str) -> None:
    global _library, _obstacle
    _library, _obstacle = None, reason


def has_own_products() -> bool:
    """On riscv64 Paddle's BLAS may be scalar. Elsewhere it is as fast as the engine's products."""
    default = "1" if platform.machine() == "riscv64" else "0"
    return (os.environ.get("PADDLE_GEMM") or default) != "0"


def load() -> None:
    global _library
    if os.environ.get("PADDLE_KERNELS") == "0":
        return stand_aside("PADDLE_KERNELS=0")
    if not FILE.exists():
        return stand_aside("this package was built without the library")
    library = ctypes.CDLL(str(FILE))
    library.paddle_kernels_enable.restype = ctypes.c_bool
    for name in ("install", "tally", "target", "why_no_float16"):
        getattr(library, f"paddle_kernels_{name}").restype = ctypes.c_char_p
    # On x86-64, Paddle's eager kernels use one thread by default, and programs are set up for that.
    threads = cores.count_in_environment() or (1 if platform.machine() == "x86_64" else None)
    if refusal := library.paddle_kernels_install(has_own_products(), cores.threads(threads)):
        return stand_aside(refusal.decode())
    _library = library


def rebuild_command() -> str:
    # This import is slow, and seldom needed.
    from importlib import metadata

    records = (
        d.read_text("direct_url.json") for d in metadata.distributions(name="paddle-kernels")
    )
    origin = json.loads(next(records, None) or '{"url": "./kernels"}')
    source = origin["url"]
    if vcs := origin.get("vcs_info"):
        source = f"{vcs['vcs']}+{source}@{vcs['commit_id']}"
    if folder := origin.get("subdirectory"):
        source += f"#subdirectory={folder}"
    # pip's cache would give back the wheel that was built for the old Paddle.
    options = ["--no-build-isolation", "--force-reinstall", "--no-deps", "--no-cache-dir"]
    return shlex.join([sys.executable, "-m", "pip", "install", *options, source])


def loaded() -> ctypes.CDLL | None:
    """The library, or None if it is absent, turned off or cannot run here. Imports Paddle."""
    importlib.import_module("paddle")
    return _library


def obstacle() -> str | None:
    """Why the library is not in use."""
    return None if loaded() else _obstacle


def float16_obstacle() -> str | None:
    """Why the engine cannot run in half precision here."""
    library = loaded()
    reason = library and library.paddle_kernels_why_no_float16()
    return reason.decode() if reason else obstacle()


@functools.cache
def explain_float32(reason: str) -> None:
    # Unlike a warning, a log record cannot be turned into an exception.
    logging.getLogger(__package__).warning(
        "PADDLE_FLOAT16=1 has no effect, and models run in float32: %s.", reason
    )


def uses_float16() -> bool:
    """If it is asked for in vain, a notice says so, once."""
    if os.environ.get("PADDLE_FLOAT16") != "1":
        return False
    if reason := float16_obstacle():
        explain_float32(reason)
    return not reason


def calls() -> dict[tuple[str, str], Calls]:
    """Count this process's calls by kernel and dtype. It is empty where the kernels are off."""
    counts = {}
    library, numbers = loaded(), (ctypes.c_int64 * 3)()
    for index in itertools.count():
        name = library and library.paddle_kernels_tally(ctypes.c_size_t(index), numbers)
        if not name:
            break
        counts[name.decode(), f"float{numbers[0]}"] = Calls(*numbers[1:])
    return counts


@contextmanager
def turned_off() -> Iterator[None]:
    """Run Paddle's own kernels for a while, in every thread."""
    library = loaded()
    was_on = library and library.paddle_kernels_enable(False)
    try:
        yield
    finally:
        if library and was_on:
            library.paddle_kernels_enable(True)
