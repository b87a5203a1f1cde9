"""Start the compiled fixes in src/predictor/, which redirect calls inside libpaddle."""

import ctypes
import sys
from collections.abc import Callable
from types import ModuleType

from ..fixes import native


def handle_of(libpaddle: ModuleType) -> ctypes.c_void_p:
    return ctypes.c_void_p(ctypes.CDLL(libpaddle.__file__)._handle)


def knows_operator(name: str) -> bool:
    libpaddle = handle_of(sys.modules["paddle.base.libpaddle"])
    return bool(native.library().paddle_knows_operator(libpaddle, name.encode(errors="replace")))


def redirect(name: str, libpaddle: ModuleType, *arguments: object) -> None:
    native.install(name, handle_of(libpaddle), *arguments)


def installer(name: str) -> Callable[[ModuleType], None]:
    return lambda libpaddle: redirect(name, libpaddle)


def fix_runs(libpaddle: ModuleType) -> None:
    python = ctypes.pythonapi
    gil = python.PyGILState_Check, python.PyEval_SaveThread, python.PyEval_RestoreThread
    redirect("runs", libpaddle, *gil)
