"""Hand Paddle's predictors only configurations that they can run."""

import functools
import weakref
from collections.abc import Callable
from types import ModuleType
from typing import Any

from . import onednn
from .model_files import MemoryFile, is_json, raw, read_program

# A predictor reads its files again whenever it is cloned, so they live as long as it does.
files_in_use: weakref.WeakKeyDictionary[Any, list[MemoryFile]] = weakref.WeakKeyDictionary()


def make_runnable(config: Any, core: ModuleType) -> list[MemoryFile]:
    """Adjust the configuration, and return any files that were made for it."""
    program = original = read_program(config)
    if onednn.is_used(config, core):
        program = onednn.repair(config, program, core)
    files = []
    # Paddle takes any buffer for protobuf, and crashes if it is JSON.
    is_json_buffer = config.model_from_memory() and is_json(program)
    if is_json_buffer:
        files.append(MemoryFile(raw(config.params_file)))
        config.set_params_file(str(files[-1].path))
        # That option keeps a copy beside the model, and a buffer has no such place.
        config.use_optimized_model(False)
    if is_json_buffer or program != original:
        files.append(MemoryFile(program))
        # Paddle knows JSON by the end of the name, while the system stops reading it at the NUL.
        # A link with such a name would need a writable folder, and someone to remove it.
        config.set_prog_file(f"{files[-1].path}\0.json")
    return files


def guard_predictors(core: ModuleType) -> None:
    """Wrap everything in libpaddle that makes a predictor."""

    def guarded_function(create: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(create)
        def wrapper(config: Any) -> Any:
            config, files = prepared(config)
            return using(create(config), files)

        return wrapper

    def guarded_constructor(construct: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(construct)
        def wrapper(self: Any, config: Any, *arguments: Any) -> None:
            config, files = prepared(config)
            construct(self, config, *arguments)
            using(self, files)

        return wrapper

    def sharing_files(derive: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(derive)
        def wrapper(self: Any, *arguments: Any) -> Any:
            return using(derive(self, *arguments), files_in_use.get(self))

        return wrapper

    def prepared(config: Any) -> tuple[Any, list[MemoryFile]]:
        if not isinstance(config, core.AnalysisConfig):
            return config, []
        # The caller may go on to use the original configuration for another model.
        copy = core.AnalysisConfig(config)
        return copy, make_runnable(copy, core)

    def using(predictor: Any, files: list[MemoryFile] | None) -> Any:
        if files:
            files_in_use[predictor] = files
        return predictor

    for wrap, owner, name in (
        (guarded_function, core, "create_predictor"),
        (guarded_function, core, "create_paddle_predictor"),
        (guarded_constructor, core.AnalysisPredictor, "__init__"),
        (guarded_constructor, core.PaddleInferPredictor, "__init__"),
        (guarded_constructor, core.PredictorPool, "__init__"),
        (sharing_files, core.AnalysisPredictor, "clone"),
        (sharing_files, core.PaddleInferPredictor, "clone"),
        (sharing_files, core.PredictorPool, "retrieve"),
    ):
        setattr(owner, name, wrap(getattr(owner, name)))
    if core.is_compiled_with_onednn():
        onednn.forget_layout_after_runs(core)
