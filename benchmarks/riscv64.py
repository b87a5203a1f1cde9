"""Guest instructions of the engine and the loops, against ncnn and Paddle's scalar code.

docs/riscv64.md describes the method.
"""

import json
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from paddle_feedstock.commands.measurement import Result, select
from paddle_feedstock.fetching import official_wheel, tools
from paddle_feedstock.rehearsal import toolchain
from paddle_feedstock.rehearsal.recipe_run import PROGRAMS, REPLAY
from paddle_feedstock.toolbox.messages import Failure, say
from paddle_feedstock.toolbox.processes import Command, on_all_cores
from paddle_feedstock.toolbox.storage import once, sha256

from . import (
    ELEMENTWISE_NAMES,
    MODEL_NAMES,
    OCR_NAMES,
    RIVALLED_NAMES,
    SLEEF_NAMES,
    chart,
    cross_builds,
    cycles,
    float16_reading,
    ncnn_counts,
    paddle_programs,
)
from .emulators import our_emulator
from .engine_counts import in_our_engine
from .environments import HERE, OUTPUT, run_module, saved_model
from .instructions import Count, count, counting_qemu, total

UNIT = (
    "Guest instructions, for one run of a model, 4,096 elements or one call. "
    "Ours is at VLEN 256 unless named.\n"
    "Against ncnn, the counts are weighted by LMUL. The engine runs every operator of each model.\n"
    f"{cycles.UNIT}\n{float16_reading.UNIT}"
)
SUFFIXES = {"float32": "", "float64": " float64"}
# The counting qemu has no hwprobe, so OpenBLAS cannot find out for itself.
OPENBLAS_CORES = {"no V": "riscv64_generic", "VLEN 256": "riscv64_zvl256b"}

Profile = list[tuple[str, Count]]


def emulator(cpu: str, blas: str = "openblas") -> Command:
    counting = replace(toolchain.get(), qemu=counting_qemu("riscv64"))
    return counting.emulator(cpu, blas, OPENBLAS_CORETYPE=OPENBLAS_CORES[cpu])


def recorded_trace(name: str) -> Path:
    python = official_wheel.venv_python()
    subject = saved_model(python, name) if name in MODEL_NAMES else name
    sources = (HERE / "tracing.py", HERE / "__init__.py", REPLAY / "traces/operator_trace.py")
    inputs = (subject, [sha256(path) for path in sources])
    return (
        once("trace", inputs, lambda to: run_module(python, "tracing", to / name, subject)) / name
    )


def scalar_program() -> Path:
    return paddle_programs.build(toolchain.get(), HERE / "programs/scalar.cc")


def replay(command: Command, program: Path, trace_name: str) -> Profile:
    """Counts repeat exactly, so they are kept for as long as the program and the trace are."""
    trace = recorded_trace(trace_name)

    def count_into(folder: Path) -> None:
        say(f"Counting {trace_name} in {program.name}")
        with tempfile.NamedTemporaryFile(dir=folder) as results:
            profile = count(command, program, trace, results.name)
            if trace_name in MODEL_NAMES:
                run_module(
                    official_wheel.venv_python(), "comparison", "replay", trace, results.name
                )
        (folder / "profile.json").write_text(json.dumps(profile))

    saved = once("counts", (command, sha256(program), trace), count_into) / "profile.json"
    return [(name, Count(*numbers)) for name, numbers in json.loads(saved.read_text())]


def in_paddle(trace_name: str) -> Profile:
    return replay(emulator("no V"), scalar_program(), trace_name)


def in_our_loops(trace_name: str, cpu: str) -> Profile:
    return replay(our_emulator(cpu), cross_builds.build("replay"), trace_name)


def compare(name: str, baseline: Count, ours: Count, **others: Count) -> Result:
    extra = {
        "weighted by LMUL": ours.weighted,
        "weighted speedup": baseline.weighted / ours.weighted,
    }
    extra |= {
        f"speedup at {cpu}": baseline.instructions / c.instructions for cpu, c in others.items()
    }
    return Result(name, baseline.instructions, ours.instructions, extra)


def whole_model(name: str) -> Result:
    scalar = total(counted for _, counted in in_paddle(name))
    return compare(name, scalar, in_our_engine(name).second)


def elementwise(operator: str, dtype: str, name: str) -> Result:
    baseline = dict(in_paddle(dtype))[operator]
    ours = {
        cpu: dict(in_our_loops(dtype, cpu))[operator]
        for cpu in ("VLEN 256", "VLEN 128", "VLEN 512", "no V")
    }
    return compare(name, baseline, ours.pop("VLEN 256"), **ours)


def sleef_for_libm(operator: str, dtype: str, name: str) -> Result:
    with_sleef = paddle_programs.build(toolchain.get(), PROGRAMS / "functors.cc", sleef=True)
    libm, sleef = (
        dict(replay(emulator("no V"), program, f"SLEEF {dtype}"))[operator].instructions
        for program in (scalar_program(), with_sleef)
    )
    return Result(name, libm, sleef)


def linear_algebra(baseline_blas: str, name: str) -> Result:
    program = paddle_programs.build(toolchain.get(), PROGRAMS / "linalg.cc")
    baseline, ours = (
        dict(count(command, program, name))[name]
        for command in (emulator("no V", baseline_blas), emulator("VLEN 256"))
    )
    return compare(name, baseline, ours)


# Each case is called with its own name.
CASES: dict[str, Callable[[str], Result]] = {
    **ncnn_counts.cases("VLEN 256"),
    **{
        f"{model} without vectors against ncnn": partial(ncnn_counts.in_float32, model, "no V")
        for model in OCR_NAMES
    },
    **cycles.cases("riscv64"),
    **float16_reading.cases("VLEN 256"),
    **dict.fromkeys(MODEL_NAMES, whole_model),
    **{
        f"{operator}{suffix}": partial(elementwise, operator, dtype)
        for dtype, suffix in SUFFIXES.items()
        for operator in ELEMENTWISE_NAMES
    },
    "sgemm": partial(linear_algebra, "openblas"),
    "svd": partial(linear_algebra, "netlib"),
    **{
        f"no V, SLEEF for libm: {operator}{suffix}": partial(sleef_for_libm, operator, dtype)
        for dtype, suffix in SUFFIXES.items()
        for operator in SLEEF_NAMES
    },
}


def measure(pattern: str = "*") -> list[Result]:
    names = select(CASES, pattern)
    if tools.NATIVE != "linux-64":
        raise Failure(
            "the cross compiler and the official wheel need x86-64. Run this suite there."
        )
    results = on_all_cores(lambda name: CASES[name](name), names)
    by_name = {result.name: result for result in results}
    pairs = {
        model: (f"{model} against ncnn", f"{model} in float16 against ncnn")
        for model in RIVALLED_NAMES
    }
    if all(name in by_name for pair in pairs.values() for name in pair):
        models = {model: (by_name[one], by_name[half]) for model, (one, half) in pairs.items()}
        OUTPUT.mkdir(exist_ok=True)
        chart.write(models, OUTPUT / "riscv64-speed.svg")
        say(f"Chart: {OUTPUT / 'riscv64-speed.svg'}")
    return results
