"""Guest instructions with the kernel library and vector OpenBLAS, against the scalar configuration.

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
from paddle_feedstock.rehearsal import kernels, toolchain
from paddle_feedstock.rehearsal.recipe_run import PROGRAMS, REPLAY
from paddle_feedstock.toolbox.messages import Failure, say
from paddle_feedstock.toolbox.processes import Command, on_all_cores
from paddle_feedstock.toolbox.storage import once, sha256

from . import ELEMENTWISE_NAMES, MODEL_NAMES, SLEEF_NAMES, chart, paddle_programs
from .environments import HERE, OUTPUT, run_module, saved_model
from .instructions import Count, count, counting_qemu, total

UNIT = (
    "Guest instructions, for one run of a model, 4,096 elements or one call. "
    "Ours is at VLEN 256 unless named."
)
SUFFIXES = {"float32": "", "float64": " float64"}
# The counting qemu has no hwprobe, so OpenBLAS cannot find out for itself.
OPENBLAS_CORES = {
    "no V": "riscv64_generic",
    "VLEN 128": "riscv64_zvl128b",
    "VLEN 256": "riscv64_zvl256b",
    "VLEN 512": "riscv64_generic",
}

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


def library_program() -> Path:
    sources = (REPLAY / "kernels.cc", *sorted(REPLAY.glob("*.h")))
    cross = toolchain.get()

    def link(folder: Path) -> None:
        kernels.build_replay(cross, folder / "program", "-DASSUME_VECTORS")

    inputs = (kernels.loop_objects(cross), [sha256(path) for path in sources])
    return once("riscv64-replay", inputs, link) / "program"


def scalar_program() -> Path:
    return paddle_programs.build(toolchain.get(), HERE / "programs/scalar.cc")


def replay(program: Path, trace_name: str, cpu: str) -> Profile:
    """Counts repeat exactly, so they are kept for as long as the program and the trace are."""
    command, trace = emulator(cpu), recorded_trace(trace_name)

    def count_into(folder: Path) -> None:
        say(f"Counting {trace_name}, {cpu}")
        with tempfile.NamedTemporaryFile(dir=folder) as results:
            profile = count(command, program, trace, results.name)
            if trace_name in MODEL_NAMES:
                run_module(official_wheel.venv_python(), "comparison", trace, results.name)
        (folder / "profile.json").write_text(json.dumps(profile))

    saved = once("counts", (command, program, trace), count_into) / "profile.json"
    return [(name, Count(*numbers)) for name, numbers in json.loads(saved.read_text())]


def compare(name: str, baseline: Count, ours: Count, **others: Count) -> Result:
    extra = {
        "weighted by LMUL": ours.weighted,
        "weighted speedup": baseline.weighted / ours.weighted,
    }
    extra |= {
        f"speedup at {cpu}": baseline.instructions / c.instructions for cpu, c in others.items()
    }
    return Result(name, baseline.instructions, ours.instructions, extra)


def by_operator(profile: Profile) -> dict[str, Count]:
    names = dict.fromkeys(name for name, _ in profile)
    return {name: total(c for other, c in profile if other == name) for name in names}


def whole_model(name: str) -> Result:
    scalar = by_operator(replay(scalar_program(), name, "no V"))
    ours = by_operator(replay(library_program(), name, "VLEN 256"))
    lines = [
        f"  {operator:18}{scalar[operator].instructions:15,}{c.instructions:15,}{c.weighted:15,}"
        for operator, c in sorted(ours.items(), key=lambda item: item[1], reverse=True)
    ]
    say("\n".join([f"{name:20}{'scalar':>15}{'VLEN 256':>15}{'weighted':>15}", *lines]))
    return compare(name, total(scalar.values()), total(ours.values()))


def elementwise(operator: str, dtype: str, name: str) -> Result:
    baseline = dict(replay(scalar_program(), dtype, "no V"))[operator]
    ours = {
        width: dict(replay(library_program(), dtype, f"VLEN {width}"))[operator]
        for width in ("256", "128", "512")
    }
    return compare(name, baseline, ours.pop("256"), **ours)


def sleef_for_libm(operator: str, dtype: str, name: str) -> Result:
    with_sleef = paddle_programs.build(toolchain.get(), PROGRAMS / "functors.cc", sleef=True)
    libm, sleef = (
        dict(replay(program, f"SLEEF {dtype}", "no V"))[operator].instructions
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
    models = [result for result in results if result.name in MODEL_NAMES]
    if len(models) == len(MODEL_NAMES):
        OUTPUT.mkdir(exist_ok=True)
        chart.write(models, OUTPUT / "riscv64-speed.svg")
        say(f"Chart: {OUTPUT / 'riscv64-speed.svg'}")
    return results
