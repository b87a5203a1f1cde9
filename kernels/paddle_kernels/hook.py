"""Start this package when Paddle is imported. paddle_kernels.pth imports this in every Python."""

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
        if name == "paddle.base":
            from .startup import prepare

            prepare(steps)
        if not steps.get(name):
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        # Before Python 3.12, a finder may lack this method.
        others = [finder for finder in later if hasattr(finder, "find_spec")]
        spec = next(filter(None, (other.find_spec(name, path, target) for other in others)), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_with_steps(module: "ModuleType") -> None:
                execute(module)
                # One loader may serve many modules, as in a frozen application.
                for step in steps.pop(module.__name__, ()):
                    step(module)

            spec.loader.exec_module = execute_with_steps  # type: ignore[method-assign]
        return spec


sys.meta_path.insert(0, PaddleFinder())
