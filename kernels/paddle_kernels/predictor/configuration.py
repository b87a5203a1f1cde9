"""Read and adjust a predictor's Config: its files, its threads, oneDNN, and its passes."""

import functools
import logging
import os
import re
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from .. import cores
from ..fixes.wrapping import wrap
from .model_files import Source, raw

THREADS, CACHE_FOLDER = "set_cpu_math_library_num_threads", "set_optim_cache_dir"
LOW_PRECISION = [
    f"enable_{name}_{precision}"
    for name in ("mkldnn", "onednn")
    for precision in ("int8", "bfloat16")
]

# A Config does not show whether these two setters were called, so that is noted here.
setters_called: WeakKeyDictionary[Any, frozenset[str]] = WeakKeyDictionary()


def wants_onednn() -> bool:
    """oneDNN silently gets many models wrong, in every precision, so it must be asked for twice."""
    return os.environ.get("PADDLE_ONEDNN") == "1"


@functools.cache
def say_float32() -> None:
    logging.getLogger(__package__).warning(
        "This predictor computes in float32, because oneDNN's int8 and bfloat16 give wrong results "
        "for some models. Set PADDLE_ONEDNN=1 to use them all the same."
    )


def wrap_config(kind: Any) -> None:
    def setting(set_option: Callable[..., None], config: Any, *arguments: Any) -> None:
        set_option(config, *arguments)
        setters_called[config] = setters_called.get(config, frozenset()) | {set_option.__name__}

    def constructing(construct: Callable[..., None], config: Any, *arguments: Any) -> None:
        construct(config, *arguments)
        if arguments and isinstance(arguments[0], kind) and arguments[0] in setters_called:
            setters_called[config] = setters_called[arguments[0]]

    def lowering_precision(enable: Callable[..., None], *arguments: Any, **keywords: Any) -> None:
        # A Config has no way to turn these off again.
        return enable(*arguments, **keywords) if wants_onednn() else say_float32()

    wrap(kind, "__init__", constructing)
    for name in (THREADS, CACHE_FOLDER):
        wrap(kind, name, setting)
    # A build without oneDNN has only some of them.
    for name in vars(kind).keys() & LOW_PRECISION:
        wrap(kind, name, lowering_precision)


def path_from(getter: Callable[[], str]) -> Path | None:
    return Path(os.fsdecode(text)) if (text := raw(getter)) else None


def sources(config: Any) -> tuple[Source, Source]:
    """The program, and its parameters. Config.model_dir makes those a folder of files."""
    if config.model_from_memory():
        return raw(config.prog_file), raw(config.params_file)
    program = path_from(config.prog_file)
    if folder := path_from(config.model_dir):
        if not program and (folder / "__model__.json").is_file():
            program = folder / "__model__.json"
        return program if program and program.suffix == ".json" else folder / "__model__", folder
    if not program:
        raise ValueError("The Config names no model. Give it the model and its parameter file.")
    return program, path_from(config.params_file) or b""


def options_turned_on(config: Any) -> set[str]:
    """Some options have no getter, and show only in the summary."""
    copy = type(config)(config)
    # The summary would print whole buffers.
    copy.set_model("", "")
    return set(re.findall(r"(\w+) +\| true", copy.summary()))


def runs_on_cpu(config: Any, core: ModuleType) -> bool:
    # Only its lack of passes tells a configuration for a plugin's device.
    is_plugin = core.get_all_custom_device_type() and not config.pass_builder().all_passes()
    return not (is_plugin or config.use_gpu() or config.use_xpu())


def uses_onednn(config: Any, core: ModuleType) -> bool:
    return bool(core.is_compiled_with_onednn() and config.onednn_enabled())


def allows_engine(config: Any, core: ModuleType) -> bool:
    """Who turns optimization off wants each operator run. No saved model may hold ours."""
    saves = {"save_optimized_model", "ir_debug"} & options_turned_on(config)
    is_usual = config.ir_optim() and not saves and not uses_onednn(config, core)
    return bool(is_usual and runs_on_cpu(config, core))


def turn_off_onednn(config: Any) -> None:
    """Paddle resets the list of passes as it does this, so the user's changes are made again."""
    untouched = type(config)()
    untouched.enable_onednn()
    usual, chosen = untouched.pass_builder().all_passes(), config.pass_builder().all_passes()
    config.disable_onednn()
    builder = config.pass_builder()
    kept = [name for name in builder.all_passes() if name in chosen]
    builder.set_passes(kept + [name for name in chosen if name not in (*usual, *kept)])


def threads_for(config: Any) -> int:
    """The engine's number. Paddle's own kernels stay on one thread unless the Config says more."""
    is_chosen = THREADS in setters_called.get(config, ())
    return cores.threads(config.cpu_math_library_num_threads() if is_chosen else None)


def adjusted(given: Any, program: Source, is_json: bool, core: ModuleType) -> Any:
    """A copy: the caller may go on to use the Config for another model."""
    config, called = type(given)(given), setters_called.get(given, frozenset())
    if THREADS in called:
        config.set_cpu_math_library_num_threads(threads_for(config))
    if isinstance(program, Path) and CACHE_FOLDER not in called:
        # This is Paddle's default, which it cannot find for a program in a memory file.
        config.set_optim_cache_dir(os.fsencode(program.parent))
    if is_json:
        # Paddle then looks for the result of a pass that only a .pdmodel gets. JSON's executor
        # frees each tensor after its last use in any case.
        config.enable_memory_optim(False)
    if runs_on_cpu(config, core) and not wants_onednn():
        # Paddle would read that copy unchecked, and one that oneDNN has left does not load.
        config.use_optimized_model(False)
        if uses_onednn(config, core):
            turn_off_onednn(config)
    return config
