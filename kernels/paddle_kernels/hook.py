"""Start the library when Paddle is imported. paddle_kernels.pth imports this in every Python."""

import os
import sys

# Importing `typing` would cost more than all the rest.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType


class PaddleFinder:
    """Finds Paddle as the other finders would, and adds one step to its loader."""

    def find_spec(
        self, name: str, path: "Sequence[str] | None", target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name != "paddle.base":
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        # Before Python 3.12, a finder may lack this method.
        others = [finder for finder in later if hasattr(finder, "find_spec")]
        spec = next(filter(None, (other.find_spec(name, path, target) for other in others)), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_start(module: "ModuleType") -> None:
                was_set = "OMP_NUM_THREADS" in os.environ
                execute(module)
                from . import cores
                from .startup import start

                cores.paddle_set_the_variable = not was_set and "OMP_NUM_THREADS" in os.environ
                start(module.core)

            spec.loader.exec_module = execute_and_start  # type: ignore[method-assign]
        return spec


sys.meta_path.insert(0, PaddleFinder())
