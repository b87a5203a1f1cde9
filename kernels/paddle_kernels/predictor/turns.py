"""Tell threads that take turns at a predictor from threads that overwrite each other's data.

A predictor has one buffer for each input and output. Any thread may feed it, run it or read it,
so a request can pass from thread to thread. A thread gets an error only if it goes on after
another has overwritten an input that it fed, or an output that it has yet to read.
"""

import atexit
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

OVERWRITTEN = (
    "Another thread used this predictor at the same time, and overwrote this thread's {}. "
    "Give each thread a predictor of its own with predictor.clone(), or hold a lock from the "
    "first input to the last output."
)


@dataclass(eq=False)
class Run:
    outputs_read: set[str] = field(default_factory=set)


@dataclass(eq=False)
class Caller:
    inputs_lost: set[str] = field(default_factory=set)
    # The last run that it started or gave an input to.
    run: Run | None = None


class Turns:
    """The record of one predictor. Its methods are called with its lock held."""

    def __init__(self) -> None:
        # A hook runs inside run(), and may use the handles.
        self.lock = threading.RLock()
        self.callers: WeakKeyDictionary[threading.Thread, Caller] = WeakKeyDictionary()
        self.waiting_inputs: dict[str, Caller] = {}
        self.run_in_buffers: Run | None = None

    def caller(self) -> Caller:
        thread = threading.current_thread()
        return self.callers.get(thread) or self.callers.setdefault(thread, Caller())

    def feed(self, name: str) -> None:
        caller = self.caller()
        self.waiting_inputs.get(name, caller).inputs_lost.add(name)
        caller.inputs_lost.discard(name)
        self.waiting_inputs[name] = caller
        if caller.run is not self.run_in_buffers:
            # An output may share an input's buffer.
            self.run_in_buffers = None

    def start_run(self, brings_inputs: bool) -> None:
        caller = self.caller()
        if brings_inputs:
            for name in list(self.waiting_inputs):
                self.feed(name)
            caller.inputs_lost.clear()
        require_inputs(caller)
        self.run_in_buffers = Run()
        for participant in (caller, *self.waiting_inputs.values()):
            participant.run = self.run_in_buffers
        self.waiting_inputs.clear()

    def read(self, name: str, is_copied: bool) -> None:
        caller = self.caller()
        require_inputs(caller)
        run = caller.run
        if run and run is not self.run_in_buffers and name not in run.outputs_read:
            raise RuntimeError(OVERWRITTEN.format("output"))
        if is_copied and self.run_in_buffers:
            self.run_in_buffers.outputs_read.add(name)


def require_inputs(caller: Caller) -> None:
    if caller.inputs_lost:
        raise RuntimeError(OVERWRITTEN.format("input"))


_records: WeakKeyDictionary[Any, Turns] = WeakKeyDictionary()
_pools: WeakKeyDictionary[Any, dict[int, Turns]] = WeakKeyDictionary()
_records_lock = threading.RLock()


def of(predictor: Any) -> Turns:
    if turns := _records.get(predictor):
        return turns
    with _records_lock:
        return _records.setdefault(predictor, Turns())


def join_pool(predictor: Any, pool: Any, index: int) -> None:
    """A pool may give a new Python object each time, so the record stays with the pool."""
    with _records_lock:
        _records[predictor] = _pools.setdefault(pool, {}).setdefault(index, Turns())


@contextmanager
def all_at_rest() -> Iterator[None]:
    with _records_lock, ExitStack() as locks:
        for turns in list(_records.values()):
            locks.enter_context(turns.lock)
        yield


def give_way_to_fork() -> None:
    """Locks are not fair, so a thread that runs without a break could hold a fork up for long."""
    with _records_lock:
        pass


def finish_runs_before_fork_and_exit() -> None:
    """A run on another thread may hold one of Paddle's locks, and uses what an exit destroys."""
    pauses: list[ExitStack] = []

    def pause() -> None:
        stack = ExitStack()
        stack.enter_context(all_at_rest())
        pauses.append(stack)

    def resume() -> None:
        pauses.pop().close()

    os.register_at_fork(before=pause, after_in_parent=resume, after_in_child=resume)
    atexit.register(pause)
