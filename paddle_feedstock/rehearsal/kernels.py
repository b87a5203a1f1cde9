"""The vector kernels are right, through Paddle's own functors, on every CPU."""

import json
from typing import Any

from .. import official
from ..system import Failure, emptied, on_all_cores, run
from .execution import build_program, vector_objects
from .recipe_run import PROGRAMS, StandInBuild
from .toolchain import CPUS, Toolchain

# The most ULP from the exact result. The official wheel is no reference here, because its results
# depend on the CPU that runs it.
BOUNDS: dict[str, float] = {
    "relu": 0,
    **dict.fromkeys(("add", "subtract", "multiply", "divide", "axpy", "scale"), 0.5),
    **dict.fromkeys(("exp", "log", "pow", "cube", "tensor_pow"), 1),
    **dict.fromkeys(("sigmoid", "tanh"), 3),
    **dict.fromkeys(("sin", "cos"), 3.5),
    "softmax": 8,
}
# Where Paddle's own code, which runs without vectors, is less exact.
PADDLE_SCALAR_BOUNDS = {"tanh": 5, "softmax": 16}


def measure_errors(built: StandInBuild, toolchain: Toolchain) -> list[dict[str, Any]]:
    program = build_program(built, "kernels", [*built.flags, *vector_objects(built)])
    folder = emptied(built.plan.work / "values")
    judge = [official.venv_python(), PROGRAMS / "accuracy.py", folder]
    run(judge)
    # Each run's emulator, and the path that the dispatcher must choose on it.
    runs = {cpu: (toolchain.emulator(cpu), "scalar" if cpu == "no V" else "vector") for cpu in CPUS}
    runs["PADDLE_RVV=0"] = (toolchain.emulator("VLEN 256", "openblas", PADDLE_RVV="0"), "scalar")
    runs["V without Zba"] = (toolchain.emulator(f"{CPUS['VLEN 256']},zba=false"), "scalar")

    def evaluate(name: str) -> None:
        emulator, expected = runs[name]
        try:
            chosen = run([*emulator, program, folder, emptied(folder / name)]).strip()
        except Failure as error:
            raise Failure(f"{name}: {error}") from None
        if chosen != expected:
            raise Failure(f"{name}: the {chosen} path ran, not the {expected} one")

    on_all_cores(evaluate, runs)
    verdict = run([*judge, *(folder / name for name in runs)], env={"PYTHONPATH": ""})
    rows: list[dict[str, Any]] = json.loads(verdict.splitlines()[-1])
    return rows


def check_isolation(built: StandInBuild, toolchain: Toolchain) -> str:
    """Vector code that the linker could share, or that runs at load, would crash plain rv64gc."""
    (kernels,) = (path for path in vector_objects(built) if "kernels_rvv" in path.name)
    symbols = run([*toolchain.command("nm"), "--demangle", "--defined-only", kernels])
    lines = [line.split(maxsplit=2) for line in symbols.splitlines()]
    if shared := [name for _, kind, name in lines if kind in "TW" or "_GLOBAL__sub" in name]:
        raise Failure(f"kernels_rvv.cc shares or initializes {', '.join(shared)}")
    return "no shared function, no initializer"


def check_accuracy(built: StandInBuild, toolchain: Toolchain) -> str:
    rows = measure_errors(built, toolchain)
    faults = []
    for row in rows:
        exact = BOUNDS[row["kernel"]]
        name = f"{row['kernel']} {row['dtype']}, {row['cpu']}"
        if not row["cpu"].startswith("VLEN"):
            exact = max(exact, PADDLE_SCALAR_BOUNDS.get(row["kernel"], 0))
        # The slack is the rounding of the 80-bit reference itself.
        if not row["error"] <= exact + 0.001:
            faults.append(f"{name}: {row['error']:.3g} ULP from exact, above {exact}")
    if faults:
        raise Failure("\n".join(faults))
    return f"{len(BOUNDS)} functions, 2 dtypes, {len({row['cpu'] for row in rows})} CPU settings"
