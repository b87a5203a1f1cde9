"""Wrap a predictor's methods and handles, so that one thread at a time is inside them."""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from . import turns
from .wrapping import wrap

Method = Callable[..., Any]
WRITERS = (
    *("reshape", "set_lod", "copy_from_cpu", "_copy_from_cpu_bind", "_share_external_data_bind"),
    *("_share_external_data_by_ptr_name_bind", "_share_external_data_paddle_tensor_bind"),
)
READERS = ("copy_to_cpu", "shape", "lod", "type")
UPKEEP = (
    *("clone", "try_shrink_memory", "clear_intermediate_tensor"),
    *("register_input_hook", "register_output_hook"),
)


class Buffer(NamedTuple):
    # A handle points into its predictor, which this keeps alive.
    predictor: Any
    name: str
    is_input: bool


buffer_of: WeakKeyDictionary[Any, Buffer] = WeakKeyDictionary()


def locked(method: Method, predictor: Any, *arguments: Any) -> Any:
    with turns.of(predictor).lock:
        return method(predictor, *arguments)


def giving_handle(is_input: bool, method: Method, predictor: Any, name: str) -> Any:
    handle = locked(method, predictor, name)
    if handle is not None:
        buffer_of[handle] = Buffer(predictor, name, is_input)
    return handle


def writing(method: Method, handle: Any, *arguments: Any) -> Any:
    if not (buffer := buffer_of.get(handle)):
        return method(handle, *arguments)
    record = turns.of(buffer.predictor)
    with record.lock:
        if buffer.is_input:
            record.feed(buffer.name)
        return method(handle, *arguments)


def reading(is_copied: bool, method: Method, handle: Any) -> Any:
    if not (buffer := buffer_of.get(handle)):
        return method(handle)
    record = turns.of(buffer.predictor)
    with record.lock:
        if not buffer.is_input:
            record.read(buffer.name, is_copied)
        return method(handle)


def running(method: Method, predictor: Any, *arguments: Any, **keywords: Any) -> Any:
    turns.give_way_to_fork()
    record = turns.of(predictor)
    with record.lock:
        brings_inputs = method.__name__ == "run" and bool(arguments or keywords)
        record.start_run(brings_inputs)
        return method(predictor, *arguments, **keywords)


def guard(core: ModuleType) -> None:
    arounds: dict[str, Method] = {
        **dict.fromkeys(("run", "zero_copy_run"), running),
        **dict.fromkeys(("get_input_handle", "get_input_tensor"), partial(giving_handle, True)),
        **dict.fromkeys(("get_output_handle", "get_output_tensor"), partial(giving_handle, False)),
        **dict.fromkeys(UPKEEP, locked),
        **dict.fromkeys(WRITERS, writing),
        **{name: partial(reading, name == "copy_to_cpu") for name in READERS},
    }
    predictors = (core.PaddleInferPredictor, core.AnalysisPredictor)
    for kind in (*predictors, core.PaddleInferTensor, core.ZeroCopyTensor):
        for name in arounds.keys() & vars(kind).keys():
            wrap(kind, name, arounds[name])
