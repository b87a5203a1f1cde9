"""Time the repack beside what it replaces. docs/speed-linux-64.md describes the method."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

from paddle_feedstock.commands.measurement import Result, select
from paddle_feedstock.fetching import official_wheel, tools
from paddle_feedstock.toolbox.messages import Failure, say
from paddle_feedstock.toolbox.storage import scratch_folder

from . import (
    MODEL_NAMES,
    OCR_NAMES,
    ONEDNN_NAMES,
    RIVALLED_NAMES,
    TODAYS_NAMES,
    VISION_NAMES,
    environments,
    reading,
    timing,
)

UNIT = """Milliseconds, best of several; on one thread, of CPU time. Rows of memory are in MiB.
The baseline is what a row says that it is against. In the other rows it is:
- for a default predictor, the official 3.2.2 wheel;
- for the models' other modes, PADDLE_KERNELS=0;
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
OCR_SHAPES = {"det": (1, 3, 640, 640), "cls": (6, 3, 48, 192), "rec": (6, 3, 48, 320)}

REPACK, LIBRARY_OFF, ONEDNN = "repack", "library off", "oneDNN"
WHEEL, BESIDE_NUMPY, OLDER_WHEEL = "wheel", "wheel on conda numpy", "wheel 3.2.2"
RIVALS = ONNX_RUNTIME, TIDIED, OPENVINO = "ONNX Runtime", "ONNX Runtime, tidied", "OpenVINO"
SETTINGS = {
    LIBRARY_OFF: {"PADDLE_KERNELS": "0"},
    ONEDNN: {"PADDLE_KERNELS": "0", "PADDLE_ONEDNN": "1"},
}
DEFAULT = "default predictor"


class Entry(NamedTuple):
    contender: str
    # As linux_64_worker.py names it.
    work: str


class Case(NamedTuple):
    # The baseline, ours, and any that get a column each.
    entries: list[Entry]
    threads: int | None = 1
    model: str | None = None


def alike(work: str, baseline: str, *others: str) -> list[Entry]:
    """Each contender does the same work, but a rival has only one way."""
    return [Entry(who, who if who in RIVALS else work) for who in (baseline, REPACK, *others)]


def engine_cases() -> Iterator[tuple[str, Case]]:
    for prefix, threads in (("today", 1), ("today, two threads", 2)):
        for model in TODAYS_NAMES:
            # OpenVINO cannot convert SLANet's loop.
            entries = alike("PaddleX's Config", ONNX_RUNTIME, *[OPENVINO] * (model != "SLANet"))
            yield f"{prefix}: {model} against the faster rival", Case(entries, threads, model)
    for model in (*RIVALLED_NAMES, "BERT layers"):
        entries = alike(DEFAULT, ONNX_RUNTIME, *[TIDIED] * (model in OCR_NAMES))
        yield f"{model} against ONNX Runtime", Case(entries, model=model)
    for model in VISION_NAMES:
        entries = alike(DEFAULT, ONNX_RUNTIME)
        yield f"vision: {model} against ONNX Runtime", Case(entries, model=model)
    for model in ("det", "rec"):
        for name, works in {
            "two threads against one": ("one thread", "two threads"),
            "two clones on two threads against one": ("clones in turn", "clones side by side"),
            "a process for each core, default threads against one": (
                "processes, one thread each",
                "processes, default threads",
            ),
        }.items():
            yield f"{model}, {name}", Case([Entry(REPACK, work) for work in works], None, model)
    for model in RIVALLED_NAMES:
        for work in ("making a predictor", "first answer"):
            entries = alike(work, OLDER_WHEEL, LIBRARY_OFF)
            yield f"{model}, {work}, against the 3.2.2 wheel", Case(entries, model=model)
        entries = [Entry(OLDER_WHEEL, DEFAULT), Entry(LIBRARY_OFF, DEFAULT)]
        yield f"{model}, the library off, against oneDNN", Case(entries, model=model)
    for model in ONEDNN_NAMES:
        yield f"{model} against oneDNN", Case(alike(DEFAULT, ONEDNN), model=model)


def cases() -> Iterator[tuple[str, Case]]:
    yield from engine_cases()
    for model in MODEL_NAMES:
        for mode, *rivals in (
            ("predictor without oneDNN", LIBRARY_OFF, ONNX_RUNTIME),
            ("eager", LIBRARY_OFF),
            (DEFAULT, OLDER_WHEEL, ONNX_RUNTIME),
        ):
            yield f"{model}, {mode}, 1 thread", Case(alike(mode, *rivals), model=model)
    for work in SMALL_CASES:
        yield f"{work}, against the library off, 1 thread", Case(alike(work, LIBRARY_OFF))
    cores = len(os.sched_getaffinity(0))
    for setting, threads, works in (
        ("1 thread", 1, LAPACK_CASES + OTHER_CASES),
        (f"all {cores} threads", cores, LAPACK_CASES + OTHER_CASES),
        # The wheel's LAPACK is slow and has no threads, so a third round of it would add nothing.
        ("default threads", None, OTHER_CASES),
    ):
        for work in works:
            yield f"{work}, {setting}", Case(alike(work, WHEEL, BESIDE_NUMPY), threads)


def python_of(contender: str, repack: Path) -> Path:
    if contender in (*RIVALS, OLDER_WHEEL):
        return environments.rivals()
    if contender == BESIDE_NUMPY:
        return environments.wheel_beside_numpy()
    return official_wheel.venv_python() if contender == WHEEL else repack


def files_of(case: Case) -> list[Path]:
    """All contenders get the same files, which Paddle 3.2.2 saves so that each can read them."""
    if case.model is None:
        return []
    if case.model in OCR_NAMES:
        return [environments.ocr_model(case.model, OCR_SHAPES[case.model])]
    if any(entry.contender == ONNX_RUNTIME for entry in case.entries):
        return [environments.exported_model(case.model)]
    return [environments.saved_model(environments.rivals(), case.model)]


def time_cases(chosen: dict[str, Case], repack: Path) -> Iterator[Result]:
    with ExitStack() as stack:

        @cache
        def worker(contender: str, threads: int | None) -> Callable[..., Any]:
            python, settings = python_of(contender, repack), SETTINGS.get(contender, {})
            settings = environments.with_openvino() if contender == OPENVINO else settings
            module = "rival_worker" if contender in RIVALS else "linux_64_worker"
            return stack.enter_context(timing.worker(python, module, threads, settings))

        for name, case in chosen.items():
            files = files_of(case)
            say(f"Timing {name}")
            turns = [partial(worker(who, case.threads), work, *files) for who, work in case.entries]
            baseline, ours, *others = timing.best_milliseconds(turns)
            columns = [entry.contender for entry in case.entries[2:]]
            times = dict(zip(columns, others, strict=True))
            if OPENVINO in times:
                times[ONNX_RUNTIME], baseline = baseline, min(baseline, times[OPENVINO])
            yield Result(name, baseline, ours, times)


def means(results: list[Result]) -> Iterator[Result]:
    for prefix, names, rival in (
        ("today", TODAYS_NAMES, "the faster rival"),
        ("today, two threads", TODAYS_NAMES, "the faster rival"),
        ("vision", VISION_NAMES, ONNX_RUNTIME),
    ):
        rows = [result for result in results if result.name.startswith(f"{prefix}: ")]
        if len(rows) == len(names):
            baseline, ours = (
                geometric_mean(side)
                for side in zip(*((r.baseline, r.ours) for r in rows), strict=True)
            )
            yield Result(f"{prefix}: geometric mean against {rival}", baseline, ours)


def measure_in(repack: Path, names: list[str]) -> list[Result]:
    results = [reading.CASES[name](name, repack) for name in names if name in reading.CASES]
    results += time_cases({name: case for name, case in cases() if name in names}, repack)
    return results + list(means(results))


def measure(pattern: str = "*") -> list[Result]:
    names = select([*reading.CASES, *dict(cases())], pattern)
    if tools.NATIVE != "linux-64":
        raise Failure("the official wheel runs only on x86-64. Run this suite there.")
    with scratch_folder() as scratch:
        return measure_in(environments.install_repack(scratch), names)
