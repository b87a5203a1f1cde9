"""Start paddle_kernels, and show what it does. A package built from recipe/ alone has none."""

import sys
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from pathlib import Path

LIBRARIES = Path(__file__).parent.parent / "libs"
LIBRARY = LIBRARIES.parent.parent / "paddle_kernels/libpaddle_kernels.so"

if find_spec("paddle_kernels"):
    from paddle_kernels import startup
    from paddle_kernels.library import Calls, calls, turned_off

    def install() -> None:
        startup.start(sys.modules["paddle.base.core"])

else:

    def install() -> None:
        pass

    def calls() -> "dict[tuple[str, str], Calls]":
        return {}

    def turned_off() -> AbstractContextManager[None]:  # type: ignore[misc]
        return nullcontext()
