"""What happens while Paddle is imported. Nothing here raises: Paddle must import in any case."""

import functools
import logging
import os
from collections.abc import Callable
from importlib import import_module
from types import ModuleType

from . import cores, library
from .fixes.fix import RELEASES, Fix
from .fixes.table import FIXES

# Unlike a warning, a log record cannot be turned into an exception.
log = logging.getLogger(__package__)

_prepared = False


def stand_aside(error: Exception) -> None:
    library.stand_aside(str(error))
    command = library.rebuild_command()
    log.warning("paddle-kernels stands aside: %s. Rebuild it with: %s", error, command)


def fixes_for(version: str) -> list[Fix]:
    if os.environ.get("PADDLE_FIXES") == "0":
        return []
    # A build with PADDLE_ANY_RELEASE is treated as the newest release.
    release = next(filter(version.startswith, RELEASES), RELEASES[-1])
    return [fix for fix in FIXES if release in fix.releases]


def apply(fix: Fix, module: ModuleType) -> None:
    try:
        fix.apply(module)
    except Exception as error:
        log.warning("paddle-kernels cannot apply %s: %s. %s", fix.name, error, fix.reason)


def start_kernels(threads_were_chosen: bool, base: ModuleType) -> None:
    cores.paddle_set_the_variable = not threads_were_chosen and "OMP_NUM_THREADS" in os.environ
    try:
        library.load()
        cores.limit_libraries()
    except Exception as error:
        stand_aside(error)


def prepare(steps: dict[str, list[Callable[[ModuleType], None]]]) -> None:
    """Say what is to follow each module. Paddle's core is not loaded yet."""
    global _prepared
    if _prepared:
        return
    _prepared = True
    try:
        version = import_module("paddle.version")
        library.require_same_paddle(version)
    except Exception as error:
        return stand_aside(error)
    for fix in {fix.apply: fix for fix in fixes_for(version.full_version)}.values():
        steps.setdefault(fix.module, []).append(functools.partial(apply, fix))
    # The fast paths come last, so that what they pass on reaches the corrected kernels.
    start = functools.partial(start_kernels, "OMP_NUM_THREADS" in os.environ)
    steps.setdefault("paddle.base", []).append(start)
