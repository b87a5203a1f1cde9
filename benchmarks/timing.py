"""Time the same work in several Pythons, which take turns."""

import json
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from paddle_feedstock.toolbox.messages import Failure
from paddle_feedstock.toolbox.processes import Command

from .environments import MODULE_PATH

THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
IMPORT = "import paddle"
TURNS = 5
# Noise could decide between two times within this ratio of each other, so they get more turns.
CLOSE_RATIO, CLOSE_TURNS = 2, 15
# A contender that has used this much time on a case takes no further turn at it.
ENOUGH_SECONDS = 10
# Idle OpenMP threads spin for 0.2 s, which would slow the next contender.
PAUSE_SECONDS = 0.25

# Settings that a benchmark must not take from the user's shell. conda compiles bytecode as it
# installs, and the driver's installer does not.
UNWANTED = (*THREAD_VARIABLES, "PADDLE_KERNELS", "PADDLE_ONEDNN", "PYTHONDONTWRITEBYTECODE")


def children_cpu_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@contextmanager
def worker(
    python: Path, module: str, threads: int | None, settings: dict[str, str]
) -> Iterator[Callable[..., Any]]:
    """Start a module that calls `answering.serve`. Yield a function that asks it one question."""
    env = {name: value for name, value in os.environ.items() if name not in UNWANTED}
    env |= {**dict.fromkeys(THREAD_VARIABLES if threads else (), str(threads)), **MODULE_PATH}
    env |= settings
    clock = children_cpu_time if threads == 1 else time.perf_counter
    command: Command = [python, "-m", f"benchmarks.{module}"]
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=log, env=env, cwd=folder, text=True
        ) as process,
    ):

        def ask(*question: object) -> Any:
            assert process.stdin and process.stdout
            if question == (IMPORT,):
                start = clock()
                if not subprocess.call([python, "-c", IMPORT], env=env, cwd=folder, stderr=log):
                    return clock() - start
            elif process.poll() is None:
                print(json.dumps(question, default=str), file=process.stdin, flush=True)
                if answer := process.stdout.readline():
                    time.sleep(0 if threads == 1 else PAUSE_SECONDS)
                    return json.loads(answer)
            log.seek(0)
            raise Failure(f"{python} failed at {question}:\n{log.read()[-2000:]}")

        yield ask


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
