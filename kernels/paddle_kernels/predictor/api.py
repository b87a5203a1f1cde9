"""Wrap Paddle's predictors, pools and handles. Each function is wrapped here, and only here.

Feeding, running and reading are the hot path, so their wrappers do the usual case inline.
"""

import atexit
import functools
import os
import threading
import weakref
from types import ModuleType
from typing import Any

from ..fixes.wrapping import Function, replace, wrap
from . import compiled, configuration
from .family import Api, Family
from .member import Member


class Entry(weakref.ref[Any]):
    """What belongs to one of Paddle's objects, which take no attributes. It ends with them."""

    __slots__ = ("is_input", "key", "member", "name", "others", "owner")
    key: int
    member: Member
    # What the object points into: a handle's predictor, or the pool of a pool's first predictor.
    owner: Any
    name: str
    is_input: bool
    # A pool's other predictors.
    others: list[Any]


# By the id of the object. A WeakKeyDictionary takes several times as long.
entries: dict[int, Entry] = {}
# A fork holds this lock. Locks are not fair, so a thread that runs without a break must give way.
gate = threading.RLock()
members: weakref.WeakSet[Member] = weakref.WeakSet()
paused: list[Member] = []
is_pausing = False


def forget(entry: Entry, entries: dict[int, Entry] = entries) -> None:
    entries.pop(entry.key, None)


def enter(bound: Any, member: Member, owner: Any = None) -> Entry:
    entry = entries[id(bound)] = Entry(bound, forget)
    entry.key, entry.member, entry.owner = id(bound), member, owner
    return entry


def adopt(predictor: Any, member: Member) -> Any:
    with gate:
        members.add(member)
    enter(predictor, member)
    return predictor


def rewritten_of(predictor: Any) -> Any:
    """What the engine made of the predictor's model, or None."""
    return entries[id(predictor)].member.family.rewritten


def pause() -> None:
    """A run on another thread may hold one of Paddle's locks, and uses what an exit destroys."""
    global is_pausing
    gate.acquire()
    is_pausing = True
    paused.extend(members)
    for member in paused:
        member.lock.acquire()


def resume() -> None:
    global is_pausing
    while paused:
        paused.pop().lock.release()
    is_pausing = False
    gate.release()


def with_member(around: Function) -> Function:
    """`around` gets the member too, with its lock held. Objects that we did not make have none."""

    def call(original: Function, bound: Any, *arguments: Any, **keywords: Any) -> Any:
        if not (entry := entries.get(id(bound))):
            return original(bound, *arguments, **keywords)
        with entry.member.lock:
            return around(original, entry, bound, *arguments, **keywords)

    return call


def giving_handle(is_input: bool, original: Function) -> Function:
    def get_handle(predictor: Any, name: str) -> Any:
        if (entry := entries.get(id(predictor))) is None:
            return original(predictor, name)
        member = entry.member
        with member.lock:
            handle = original(member.without_engine() if name in member.frozen else predictor, name)
        entry = enter(handle, member, predictor)
        entry.name, entry.is_input = name, is_input
        return handle

    return get_handle


def copying_in(original: Function) -> Function:
    def copy_from_cpu(handle: Any, data: Any) -> Any:
        entry = entries.get(id(handle))
        if entry is None or not entry.is_input:
            return original(handle, data)
        member, name = entry.member, entry.name
        with member.lock:
            member.turns.feed(name)
            if name not in member.plain_inputs:
                member.prepare_copy(entry.owner, handle, name)
            return original(handle, data)

    return copy_from_cpu


@with_member
def describing(original: Function, entry: Entry, handle: Any, *arguments: Any) -> Any:
    if entry.is_input:
        entry.member.turns.feed(entry.name)
    return original(handle, *arguments)


@with_member
def borrowing(original: Function, entry: Entry, handle: Any, tensor: Any) -> None:
    if entry.is_input:
        entry.member.turns.feed(entry.name)
    original(handle, tensor)
    entry.member.borrow(handle, entry.name, tensor)


def reading(is_copied: bool, original: Function) -> Function:
    def read(handle: Any) -> Any:
        if (entry := entries.get(id(handle))) is None:
            return original(handle)
        member = entry.member
        with member.lock:
            if not entry.is_input:
                member.turns.read(entry.name, is_copied)
                if member.fallback_answered:
                    handle = member.family.api.handle(member.fallback, entry.name)
            return original(handle)

    return read


def copying_between(original: Function, target: Any, source: Any) -> None:
    reading(True, lambda handle: copying_in(original)(target, handle))(source)


def running(takes_inputs: bool, original: Function) -> Function:
    def run(predictor: Any, *arguments: Any, **keywords: Any) -> Any:
        if (entry := entries.get(id(predictor))) is None:
            return original(predictor, *arguments, **keywords)
        if is_pausing:
            with gate:
                pass
        member = entry.member
        with member.lock:
            if takes_inputs and (arguments or "inputs" in keywords):
                inputs = arguments[0] if arguments else keywords.pop("inputs")
                arguments = member.take_inputs(predictor, inputs), *arguments[1:]
            member.turns.start_run()
            if member.views:
                member.refresh_views(predictor)
            refusal = ""
            if not member.route.avoids_engine:
                member.fallback_answered = False
                try:
                    return original(predictor, *arguments, **keywords)
                except Exception as error:
                    if not (refusal := member.refusal_in(error)):
                        raise
            return member.run_fallback(predictor, refusal, original, *arguments, **keywords)

    return run


def clone_of(source: Any, member: Member) -> Any:
    with member.lock:
        clone = member.family.clone(source)
    return adopt(clone, member.for_clone())


def cloning(original: Function, source: Any) -> Any:
    entry = entries.get(id(source))
    return clone_of(source, entry.member) if entry else original(source)


@with_member
def tidying(original: Function, entry: Entry, predictor: Any) -> Any:
    if entry.member.fallback is not None:
        original(entry.member.fallback)
    return original(predictor)


@with_member
def shrinking(original: Function, entry: Entry, predictor: Any) -> Any:
    if rewritten := entry.member.family.rewritten:
        rewritten.shrink()
    return tidying(original, predictor)


@with_member
def hooking(original: Function, entry: Entry, predictor: Any, hook: Function) -> None:
    original(predictor, hook)
    entry.member.add_hook(lambda fallback: original(fallback, hook))


@with_member
def showing_program(original: Function, entry: Entry, predictor: Any) -> Any:
    """The engine's operator means nothing to another process."""
    return original(entry.member.without_engine() if entry.member.family.rewritten else predictor)


def wrap_making(core: ModuleType) -> None:
    newer, older, pools = core.PaddleInferPredictor, core.AnalysisPredictor, core.PredictorPool
    newer_api = Api(core.create_predictor, newer.clone, newer.get_input_handle)
    older_api = Api(core.create_paddle_predictor, older.clone, older.get_input_tensor)
    retrieve = pools.retrieve

    def creating(api: Api, original: Function, config: Any) -> Any:
        if not isinstance(config, core.AnalysisConfig):
            return original(config)
        family = Family(config, api, core)
        return adopt(family.create(), Member(family))

    def constructing(original: Function, made: Any, config: Any, *size: int) -> Any:
        if not isinstance(config, core.AnalysisConfig):
            return original(made, config, *size)
        family = Family(config, newer_api, core)
        with family.staged() as staged:
            # Paddle makes only a pool's first predictor, so that the others share its weights.
            original(made, staged, *(min(count, 1) for count in size))
        adopt(made, member := Member(family))
        if size:
            clones = [clone_of(retrieve(made, 0), member) for _ in range(size[0] - 1)]
            entries[id(made)].others = clones

    def retrieving(original: Function, pool: Any, index: int) -> Any:
        entry = entries[id(pool)]
        if not 0 <= index <= len(entry.others):
            raise ValueError(f"The pool has {len(entry.others) + 1} predictors, and no {index}.")
        if index:
            return entry.others[index - 1]
        if id(first := original(pool, 0)) not in entries:
            enter(first, entry.member, pool)
        return first

    wrap(core, "create_predictor", functools.partial(creating, newer_api))
    wrap(core, "create_paddle_predictor", functools.partial(creating, older_api))
    wrap(newer, "__init__", constructing)
    wrap(pools, "__init__", constructing)
    wrap(pools, "retrieve", retrieving)


def wrap_methods(core: ModuleType) -> None:
    newer, older = core.PaddleInferPredictor, core.AnalysisPredictor
    for kind, noun in ((newer, "handle"), (older, "tensor")):
        replace(kind, f"get_input_{noun}", functools.partial(giving_handle, True))
        replace(kind, f"get_output_{noun}", functools.partial(giving_handle, False))
        replace(kind, "run", functools.partial(running, True))
        wrap(kind, "clone", cloning)
        wrap(kind, "try_shrink_memory", shrinking)
        wrap(kind, "clear_intermediate_tensor", tidying)
    replace(older, "zero_copy_run", functools.partial(running, False))
    for name in ("register_input_hook", "register_output_hook"):
        wrap(newer, name, hooking)
    for name in ("program", "get_serialized_program"):
        wrap(older, name, showing_program)

    newer, older = core.PaddleInferTensor, core.ZeroCopyTensor
    replace(newer, "_copy_from_cpu_bind", copying_in)
    replace(older, "copy_from_cpu", copying_in)
    for name in ("_share_external_data_bind", "_share_external_data_paddle_tensor_bind"):
        wrap(newer, name, borrowing)
    for kind in (newer, older):
        for name in ("reshape", "set_lod"):
            wrap(kind, name, describing)
        for name in ("copy_to_cpu", "shape", "lod", "type"):
            replace(kind, name, functools.partial(reading, name == "copy_to_cpu"))
    wrap(core, "copy_tensor", copying_between)


def install(core: ModuleType) -> None:
    compiled.redirect("tensors", core)
    configuration.wrap_config(core.AnalysisConfig)
    wrap_making(core)
    wrap_methods(core)
    os.register_at_fork(before=pause, after_in_parent=resume, after_in_child=resume)
    atexit.register(pause)
