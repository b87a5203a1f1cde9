"""Time one piece of work with the library on and off."""

import time
from collections.abc import Callable

from . import library

Work = Callable[[], object]


def seconds_for(work: Work, repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - start) / repeats


def on_and_off(work: Work, rounds: int = 5, seconds_a_round: float = 0.002) -> tuple[float, float]:
    """The best time of each. They take turns, so that a busy machine slows both alike."""
    repeats = 1 + int(seconds_a_round / min(seconds_for(work, 1) for _ in range(2)))
    on, off = [], []
    for _ in range(rounds):
        on.append(seconds_for(work, repeats))
        with library.turned_off():
            off.append(seconds_for(work, repeats))
    return min(on), min(off)
