"""Time the same work in several Pythons, which take turns."""

import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from paddle_feedstock.messages import Failure
from paddle_feedstock.processes import Command

from .environments import MODULE_PATH

THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
TURNS = 5
# Noise could decide between two times within this ratio of each other, so they get more turns.
CLOSE_RATIO, CLOSE_TURNS = 2, 15
# A contender that has used this much time on a case takes no further turn at it.
ENOUGH_SECONDS = 10
# Idle OpenMP threads spin for 0.2 s, which would slow the next contender.
PAUSE_SECONDS = 0.25

# Takes one turn at the named case, and returns its best time in seconds.
Timer = Callable[[str], float]


def children_cpu_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@contextmanager
def worker(
    python: Path, models: Path, threads: int | None, settings: dict[str, str]
) -> Iterator[Timer]:
    # conda compiles bytecode as it installs, and the driver's installer does not.
    unwanted = (*THREAD_VARIABLES, "PADDLE_KERNELS", "PYTHONDONTWRITEBYTECODE")
    env = {name: value for name, value in os.environ.items() if name not in unwanted}
    env |= {**dict.fromkeys(THREAD_VARIABLES if threads else (), str(threads)), **MODULE_PATH}
    env |= settings
    clock = children_cpu_time if threads == 1 else time.perf_counter
    command: Command = [python, "-m", "benchmarks.linux_64_worker", models]
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=log, env=env, cwd=folder, text=True
        ) as process,
    ):

        def seconds(case: str) -> float:
            assert process.stdin and process.stdout
            if case == "import paddle":
                start = clock()
                if not subprocess.call([python, "-c", case], env=env, cwd=folder, stderr=log):
                    return clock() - start
            elif process.poll() is None:
                print(case, file=process.stdin, flush=True)
                if answer := process.stdout.readline():
                    time.sleep(0 if threads == 1 else PAUSE_SECONDS)
                    return float(answer)
            log.seek(0)
            raise Failure(f"{python} failed at {case}:\n{log.read()[-2000:]}")

        yield seconds


def best_milliseconds(contenders: Sequence[Callable[[], float]]) -> list[float]:
    """They take turns, so that a busy moment cannot favour one. The first two are compared."""
    samples: list[list[float]] = [[] for _ in contenders]
    for turn in range(CLOSE_TURNS):
        if turn >= TURNS:
            faster, slower = sorted(map(min, samples[:2]))
            if slower > CLOSE_RATIO * faster:
                break
        for take_turn, times in zip(contenders, samples, strict=True):
            if sum(times) < ENOUGH_SECONDS:
                times.append(take_turn())
    return [1000 * min(times) for times in samples]
