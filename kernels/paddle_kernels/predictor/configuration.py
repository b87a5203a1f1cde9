"""Adjust a predictor's configuration: its threads, oneDNN, and the program that it runs."""

import io
import os
import re
from collections.abc import Callable
from types import ModuleType
from typing import Any
from weakref import WeakSet

from .. import cores
from . import onednn, releases
from .model_files import MemoryFile, is_json, parameters_of, raw, read_program
from .wrapping import wrap

# Paddle's default is one thread, so a Config does not show whether the user asked for that.
with_chosen_threads: WeakSet[Any] = WeakSet()


def notice_chosen_threads(core: ModuleType) -> None:
    def choosing(choose: Callable[..., None], config: Any, *arguments: Any) -> None:
        choose(config, *arguments)
        with_chosen_threads.add(config)

    def copying(construct: Callable[..., None], config: Any, *arguments: Any) -> None:
        construct(config, *arguments)
        if any(source in with_chosen_threads for source in arguments):
            with_chosen_threads.add(config)

    wrap(core.AnalysisConfig, "set_cpu_math_library_num_threads", choosing)
    wrap(core.AnalysisConfig, "__init__", copying)


def options_turned_on(config: Any, core: ModuleType) -> set[str]:
    """Some options have no getter, and show only in the summary."""
    copy = core.AnalysisConfig(config)
    # The summary would print whole buffers.
    copy.set_model("", "")
    return set(re.findall(r"(\w+) +\| true", copy.summary()))


def runs_on_cpu(config: Any, core: ModuleType) -> bool:
    # Only its lack of passes tells a configuration for a plugin's device.
    is_plugin = core.get_all_custom_device_type() and not config.pass_builder().all_passes()
    return not (is_plugin or config.use_gpu() or config.use_xpu())


def allows_engine(config: Any, core: ModuleType) -> bool:
    """Who turns optimization off wants each operator run. No saved model may hold ours."""
    saves = {"save_optimized_model", "ir_debug"} & options_turned_on(config, core)
    return config.ir_optim() and not saves and not onednn.is_enabled(config, core)


def make_runnable(config: Any, core: ModuleType, with_engine: bool = True) -> list[object]:
    """Adjust the configuration, and return what must live as long as its predictors."""
    # A program that makes no predictor should not pay for this import.
    from .. import engine

    original = read_program(config)
    program = releases.for_this_release(original)
    chosen = config.cpu_math_library_num_threads() if config in with_chosen_threads else None
    threads = cores.threads(chosen)
    if chosen:
        config.set_cpu_math_library_num_threads(threads)

    is_on_cpu = runs_on_cpu(config, core)
    if is_on_cpu and onednn.is_enabled(config, core) and os.environ.get("PADDLE_ONEDNN") != "1":
        has_new_passes = is_json(program) or config.new_ir_enabled()
        if has_new_passes:
            # One that the official wheel has left there holds oneDNN's operators, and cannot load.
            config.use_optimized_model(False)
        if not onednn.has_low_precision(config):
            onednn.turn_off(config, core)
        elif has_new_passes:
            if "save_optimized_model" in options_turned_on(config, core):
                onednn.save_optimized_model_without(config, core)
            program = onednn.avoid_failing_passes(config, program)

    may_rewrite = with_engine and is_on_cpu and allows_engine(config, core)
    if may_rewrite and (rewritten := engine.rewrite(program, parameters_of(config), threads)):
        # The engine chooses its own layouts, and this pass can fail on our operator's input list.
        config.delete_pass("transfer_layout_pass")
        rewritten.write_parameters(kept := io.BytesIO())
        return [rewritten, *replace_model(config, rewritten.program, kept.getvalue())]
    # Paddle takes any buffer for protobuf, and crashes if it is JSON.
    if program != original or (config.model_from_memory() and is_json(program)):
        return [*replace_model(config, program)]
    return []


def replace_model(config: Any, program: bytes, parameters: bytes = b"") -> list[MemoryFile]:
    """Return the files that this takes. A predictor reads them again whenever it is cloned."""
    if config.model_from_memory():
        parameters = parameters or raw(config.params_file)
        if not is_json(program):
            config.set_model_buffer(program, len(program), parameters, len(parameters))
            return []
    files = [MemoryFile(program)]
    if parameters:
        files.append(MemoryFile(parameters))
        config.set_params_file(str(files[1].path))
    # Paddle knows JSON by the end of the name, while the system stops reading it at the NUL.
    # A link with such a name would need a writable folder, and someone to remove it.
    config.set_prog_file(f"{files[0].path}\0.json" if is_json(program) else str(files[0].path))
    # That option keeps a copy beside the model, and a file in memory has no such place.
    config.use_optimized_model(False)
    return files
