"""A worker's end of `timing.worker`: a line of JSON asks, and a line of JSON answers."""

import json
import os
import sys
import time
from collections.abc import Callable

Work = Callable[[], object]
SECONDS_PER_TURN = 0.25
# The CPU clock of a virtual machine is too coarse for a single short run.
SHORTEST_SAMPLE_SECONDS = 0.005
# One thread's CPU time leaves out the moments when other jobs had the core.
clock = time.process_time if os.environ.get("OMP_NUM_THREADS") == "1" else time.perf_counter


def best_time(work: Work) -> float:
    times: list[float] = []
    end = clock() + SECONDS_PER_TURN
    while not times or clock() < end:
        start, elapsed, runs = clock(), 0.0, 0
        while elapsed < SHORTEST_SAMPLE_SECONDS:
            work()
            elapsed, runs = clock() - start, runs + 1
        times.append(elapsed / runs)
    return min(times)


def serve(answer: Callable[..., object]) -> None:
    # Paddle prints too, so the answers keep this stream to themselves.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        print(json.dumps(answer(*json.loads(line))), file=answers, flush=True)
