"""Make Paddle's predictors right and safe in a service, with no change to the user's code."""

import ctypes
import os
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from .. import library
from . import configuration, making, releases, running, turns

# It has no kernels, so PADDLE_KERNELS=0 leaves it on. A package built with --scalar lacks it.
THREADS_LIBRARY = Path(__file__).parent.with_name("libpaddle_threads.so")

_installed = False


def install(core: ModuleType) -> None:
    global _installed
    if _installed:
        return
    _installed = True
    if library.BUILT_FOR.exists():
        library.require_same_paddle(import_module("paddle.version"))
    libpaddle = sys.modules["paddle.base.libpaddle"]
    configuration.notice_chosen_threads(libpaddle)
    making.guard(libpaddle)
    running.guard(libpaddle)
    # paddle.base.core has copied the two functions already.
    for name in ("create_predictor", "create_paddle_predictor"):
        setattr(core, name, getattr(libpaddle, name))
    releases.guard_loaders(core)
    turns.finish_runs_before_fork_and_exit()
    # Otherwise a static graph runs on a pool of threads, which a forked child does not have.
    if (flag := "FLAGS_enable_pir_in_executor_trace_run") not in os.environ:
        libpaddle.globals()[flag] = True
    if THREADS_LIBRARY.exists():
        install_native_part(libpaddle)


def install_native_part(libpaddle: ModuleType) -> None:
    """Release the GIL in runs, and free tensors without a thread. See src/predictor/threads.cc."""
    native = ctypes.PyDLL(str(THREADS_LIBRARY))
    handle = ctypes.CDLL(libpaddle.__file__)._handle
    python = ctypes.pythonapi
    native.paddle_threads_install(
        ctypes.c_void_p(handle),
        python.PyGILState_Check,
        python.PyEval_SaveThread,
        python.PyEval_RestoreThread,
    )
