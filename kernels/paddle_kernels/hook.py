"""Start this package when Paddle is imported. paddle_kernels.pth imports this in every Python."""

import os
import sys

# Importing `typing` would cost more than all the rest.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

# What is still to be done after each of these modules has run.
steps: "dict[str, list[Callable[[ModuleType], None]]]" = {}


class PaddleFinder:
    """Finds a module as the other finders would, and adds its steps to its loader."""

    def find_spec(
        self, name: str, path: "Sequence[str] | None", target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name in ("numpy", "paddle") and os.uname().machine == "riscv64":
            from .fixes.openblas import avoid_wide_vectors

            avoid_wide_vectors()
        if name == "paddle.base":
            from .startup import prepare

            prepare(steps)
        # The steps for `paddle` itself become known only while it runs.
        if name not in steps and name != "paddle":
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        # Before Python 3.12, a finder may lack this method.
        others = [finder for finder in later if hasattr(finder, "find_spec")]
        spec = next(filter(None, (other.find_spec(name, path, target) for other in others)), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_with_steps(module: "ModuleType") -> None:
                # One loader may serve many modules, and paddle._C_ops overwrites its own name.
                own_name = module.__name__
                execute(module)
                for step in steps.pop(own_name, ()):
                    step(module)

            spec.loader.exec_module = execute_with_steps  # type: ignore[method-assign]
        return spec


sys.meta_path.insert(0, PaddleFinder())
