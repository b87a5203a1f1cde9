"""Time the repack beside the official wheel. docs/speed-linux-64.md describes the method."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from paddle_feedstock import FEEDSTOCK, RECIPE, build, official, tools
from paddle_feedstock.bench import Result
from paddle_feedstock.system import Failure, run, say

UNIT = "Milliseconds, best of several. The baseline is the official wheel in a plain venv."
WORKER = Path(__file__).with_name("linux_64_worker.py")
LAPACK_CASES = ("svd", "eigh", "eig", "lstsq")
OTHER_CASES = (
    *("matmul", "conv2d", "qr", "solve", "gelu", "softmax"),
    *("training step", "predictor run", "import paddle"),
)
THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
TURNS = 5
# Noise decides a race within this ratio, so it gets more turns.
CLOSE_RATIO, CLOSE_TURNS = 1.5, 15
# A contender with this much time on the clock takes no further turn at a case.
ENOUGH_SECONDS = 10
# Idle OpenMP threads spin for 0.2 s, which would slow the next contender.
PAUSE_SECONDS = 0.25

Timer = Callable[[str], float]


def last_change(paths: Iterable[Path]) -> float:
    return max((path.stat().st_mtime for path in paths), default=0)


def install_repack(prefix: Path) -> Path:
    plan = replace(official.plan(), output=FEEDSTOCK / "build_artifacts")
    build_string = f"repack_py{plan.python_version.replace('.', '')}*"
    packages = plan.output.glob(f"linux-64/paddlepaddle-*-{build_string}.conda")
    inputs = [path for path in RECIPE.rglob("*.*") if path.suffix != ".pyc"]
    if last_change(packages) < last_change(inputs):
        build.build(plan)
    channels = [plan.output.as_uri(), *tools.CHANNELS]
    tools.create_environment(prefix, [f"paddlepaddle * {build_string}"], channels)
    return prefix / "bin/python"


def install_wheel_beside_numpy(prefix: Path) -> Path:
    tools.create_environment(prefix, [f"python={official.plan().python_version}", "numpy", "pip"])
    run([prefix / "bin/python", "-I", "-m", "pip", "install", official.wheel()])
    return prefix / "bin/python"


@contextmanager
def contender(python: Path, threads: int | None, folder: Path) -> Iterator[Timer]:
    # conda compiles bytecode as it installs, and the driver's installer does not.
    unwanted = (*THREAD_VARIABLES, "PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
    env = {name: value for name, value in os.environ.items() if name not in unwanted}
    env |= dict.fromkeys(THREAD_VARIABLES if threads else (), str(threads))
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(
            [python, WORKER], stdin=pipe, stdout=pipe, stderr=log, env=env, cwd=folder, text=True
        ) as worker,
    ):

        def seconds(case: str) -> float:
            assert worker.stdin and worker.stdout
            if case == "import paddle":
                start = time.perf_counter()
                if not subprocess.call([python, "-c", case], env=env, cwd=folder, stderr=log):
                    return time.perf_counter() - start
            elif worker.poll() is None:
                print(case, file=worker.stdin, flush=True)
                if answer := worker.stdout.readline():
                    return float(answer)
            log.seek(0)
            raise Failure(f"{python} failed at {case}:\n{log.read()[-2000:]}")

        yield seconds


def race(case: str, timers: Sequence[Timer]) -> list[float]:
    """Contenders take turns, so that a busy moment cannot favour one."""
    samples: list[list[float]] = [[] for _ in timers]
    for turn in range(CLOSE_TURNS):
        if turn >= TURNS and min(samples[0]) > CLOSE_RATIO * min(samples[1]):
            break
        for timer, times in zip(timers, samples, strict=True):
            if sum(times) < ENOUGH_SECONDS:
                times.append(timer(case))
                time.sleep(PAUSE_SECONDS)
    return [1000 * min(times) for times in samples]


def measure() -> list[Result]:
    if tools.NATIVE != "linux-64":
        raise Failure("the official wheel runs only on x86-64. Run this suite there.")
    cores = len(os.sched_getaffinity(0))
    settings = {
        "1 thread": (1, LAPACK_CASES + OTHER_CASES),
        f"all {cores} threads": (cores, LAPACK_CASES + OTHER_CASES),
        # The wheel's LAPACK is slow and has no threads, so a third round of it would add nothing.
        "default threads": (None, OTHER_CASES),
    }
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        pythons = (
            official.venv_python(),
            install_repack(folder / "ours"),
            install_wheel_beside_numpy(folder / "beside-numpy"),
        )
        for setting, (threads, cases) in settings.items():
            with ExitStack() as stack:
                timers = [stack.enter_context(contender(p, threads, folder)) for p in pythons]
                for case in cases:
                    name = f"{case}, {setting}"
                    say(f"Timing {name}")
                    baseline, ours, beside = race(case, timers)
                    results.append(Result(name, baseline, ours, {"wheel on conda numpy": beside}))
    return results
