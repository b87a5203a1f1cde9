"""Time the repack beside what it replaces. docs/speed-linux-64.md describes the method."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from paddle_feedstock import official, tools
from paddle_feedstock.measurement import Result, select
from paddle_feedstock.messages import Failure, say
from paddle_feedstock.storage import scratch_folder

from . import MODEL_NAMES, environments, timing

UNIT = """Milliseconds, best of several; on one thread, of CPU time. The baseline is:
- for a default predictor, the official 3.2.2 wheel;
- for the models' other rows, and for those "against the library off", PADDLE_KERNELS=0;
- for the rest, the official wheel of this release in a plain venv."""
LAPACK_CASES = ("svd", "eigh", "eig", "lstsq")
OTHER_CASES = (
    *("matmul", "conv2d", "qr", "solve", "gelu", "softmax"),
    *("training step", "predictor run", "import paddle"),
)
# Where the kernel library is most likely to lose.
SMALL_CASES = (
    *(f"tiny {name}" for name in ("add", "broadcast", "exp", "softmax", "depthwise", "pool")),
    *("softmax rows of 2", "softmax rows of 10", "import paddle"),
)
REPACK, LIBRARY_OFF = "repack", "library off"
WHEEL, BESIDE_NUMPY, OLDER_WHEEL = "wheel", "wheel on conda numpy", "wheel 3.2.2"
ONNX_RUNTIME = "ONNX Runtime"


@dataclass(frozen=True)
class Case:
    # As linux_64_worker.py names it.
    work: str
    threads: int | None
    baseline: str
    # Contenders that get a column each.
    others: tuple[str, ...] = ()


def cases() -> Iterator[tuple[str, Case]]:
    for model in MODEL_NAMES:
        for mode, baseline, others in (
            ("predictor without oneDNN", LIBRARY_OFF, (ONNX_RUNTIME,)),
            ("eager", LIBRARY_OFF, ()),
            ("default predictor", OLDER_WHEEL, (ONNX_RUNTIME,)),
        ):
            yield f"{model}, {mode}, 1 thread", Case(f"{model}, {mode}", 1, baseline, others)
    for work in SMALL_CASES:
        yield f"{work}, against the library off, 1 thread", Case(work, 1, LIBRARY_OFF)
    cores = len(os.sched_getaffinity(0))
    for setting, threads, works in (
        ("1 thread", 1, LAPACK_CASES + OTHER_CASES),
        (f"all {cores} threads", cores, LAPACK_CASES + OTHER_CASES),
        # The wheel's LAPACK is slow and has no threads, so a third round of it would add nothing.
        ("default threads", None, OTHER_CASES),
    ):
        for work in works:
            yield f"{work}, {setting}", Case(work, threads, WHEEL, (BESIDE_NUMPY,))


def describe(contender: str, repack: Path) -> tuple[Path, Path]:
    """Return a contender's Python, and the saved models that it can read."""
    if contender == ONNX_RUNTIME:
        return environments.rivals(), environments.onnx_models()
    if contender == OLDER_WHEEL:
        return environments.rivals(), environments.saved_models(environments.rivals())
    models = environments.saved_models(official.venv_python())
    if contender == BESIDE_NUMPY:
        return environments.wheel_beside_numpy(), models
    return official.venv_python() if contender == WHEEL else repack, models


def time_cases(chosen: dict[str, Case], repack: Path) -> Iterator[Result]:
    with ExitStack() as stack:

        @cache
        def timer(contender: str, threads: int | None) -> timing.Timer:
            settings = {"PADDLE_KERNELS": "0"} if contender == LIBRARY_OFF else {}
            worker = timing.worker(*describe(contender, repack), threads, settings)
            return stack.enter_context(worker)

        for name, case in chosen.items():
            say(f"Timing {name}")
            works = dict.fromkeys((case.baseline, REPACK, *case.others), case.work)
            if ONNX_RUNTIME in works:
                works[ONNX_RUNTIME] = f"{case.work.partition(',')[0]}, {ONNX_RUNTIME}"
            turns = [partial(timer(who, case.threads), work) for who, work in works.items()]
            baseline, ours, *others = timing.best_milliseconds(turns)
            yield Result(name, baseline, ours, dict(zip(case.others, others, strict=True)))


def measure(pattern: str = "*") -> list[Result]:
    every_case = dict(cases())
    chosen = {name: every_case[name] for name in select(every_case, pattern)}
    if tools.NATIVE != "linux-64":
        raise Failure("the official wheel runs only on x86-64. Run this suite there.")
    with scratch_folder() as scratch:
        return list(time_cases(chosen, environments.install_repack(scratch)))
