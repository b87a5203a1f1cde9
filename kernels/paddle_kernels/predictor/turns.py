"""Tell threads that take turns at a predictor from threads that overwrite each other's data.

A predictor has one buffer for each input and output. Any thread may feed it, run it or read it,
so a request can pass from thread to thread. A thread gets an error only if it goes on after
another has overwritten an input that it fed, or an output that it has yet to read.
"""

import threading

OVERWRITTEN = (
    "Another thread used this predictor at the same time, and overwrote this thread's {}. "
    "Give each thread a predictor of its own with predictor.clone(), or hold a lock from the "
    "first input to the last output."
)

# A run is known by the set of its outputs that have been read.
Run = set[str]


class Caller:
    __slots__ = ("inputs_lost", "run")

    def __init__(self) -> None:
        self.inputs_lost: set[str] = set()
        # The last run that it started or gave an input to.
        self.run: Run | None = None


class ThisThread(threading.local):
    def __init__(self) -> None:
        self.caller = Caller()


class Turns:
    """The record of one predictor. Its methods are called with that predictor's lock held."""

    def __init__(self) -> None:
        self.thread = ThisThread()
        self.waiting_inputs: dict[str, Caller] = {}
        self.run_in_buffers: Run | None = None

    def feed(self, name: str) -> None:
        caller = self.thread.caller
        if name in self.waiting_inputs:
            self.waiting_inputs[name].inputs_lost.add(name)
        caller.inputs_lost.discard(name)
        self.waiting_inputs[name] = caller
        if caller.run is not self.run_in_buffers:
            # An output may share an input's buffer.
            self.run_in_buffers = None

    def replace_inputs(self) -> None:
        for name in list(self.waiting_inputs):
            self.feed(name)
        self.thread.caller.inputs_lost.clear()

    def start_run(self) -> None:
        caller = self.thread.caller
        if caller.inputs_lost:
            raise RuntimeError(OVERWRITTEN.format("input"))
        caller.run = self.run_in_buffers = set()
        for feeder in self.waiting_inputs.values():
            feeder.run = caller.run
        self.waiting_inputs.clear()

    def read(self, name: str, is_copied: bool) -> None:
        caller, current = self.thread.caller, self.run_in_buffers
        if caller.inputs_lost:
            raise RuntimeError(OVERWRITTEN.format("input"))
        if caller.run is not current and caller.run is not None and name not in caller.run:
            raise RuntimeError(OVERWRITTEN.format("output"))
        if is_copied and current is not None:
            current.add(name)
