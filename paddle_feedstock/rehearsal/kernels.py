"""On riscv64 the kernel library's loops are right, and its vector code runs only where it can."""

import json
import runpy
import shlex
from pathlib import Path
from typing import Any

from .. import KERNELS
from ..fetching import official_wheel, tools
from ..toolbox.messages import Failure
from ..toolbox.processes import Command, on_all_cores, run
from ..toolbox.storage import emptied, once
from .execution import build_program
from .recipe_run import REPLAY, StandInBuild
from .toolchain import CPUS, Toolchain
from .tree import fingerprint

# The cases, their bounds and the program that runs them belong to the library's own tests.
LIMITS = runpy.run_path(str(REPLAY / "traces/bounds.py"))
BOUNDS: dict[str, float] = LIMITS["BOUNDS"]
# Where Paddle's own code, which runs without vectors, is less exact.
PADDLE_SCALAR_BOUNDS = {"tanh": 5, "softmax": 16}
# The loops must need no extension but V. The library's own tests cover the other widths.
VECTOR_CPUS = {"VLEN 256": f"{CPUS['VLEN 256']},zba=false,zbb=false,zbs=false"}


def build_replay(toolchain: Toolchain) -> Path:
    """Build the program that replays operators through the loops, once for the same sources."""
    highway = tools.highway(tools.CHANNELS) / "include"

    def build(folder: Path) -> None:
        cmake = tools.environment("cmake", ["cmake>=3.25"]) / "bin/cmake"
        settings = ["-DPADDLE_KERNELS_WITH_PADDLE=OFF", f"-DHIGHWAY_INCLUDE_DIR={highway}"]
        env = {"CXX": shlex.join(map(str, toolchain.command("g++"))), "CXXFLAGS": ""}
        run([cmake, "-S", KERNELS, "-B", folder, "-G", "Unix Makefiles", *settings], env=env)
        run([cmake, "--build", folder, "--target", "replay", "--parallel", "2"])

    inputs = (toolchain.root, highway, fingerprint(KERNELS))
    return once("riscv64-replay", inputs, build) / "replay"


def check_choice(program: Path, toolchain: Toolchain) -> None:
    without_vectors = {
        "no V": toolchain.emulator("no V"),
        "PADDLE_KERNELS=0": toolchain.emulator("VLEN 256", "openblas", PADDLE_KERNELS="0"),
    }
    for setting, emulator in without_vectors.items():
        if run([*emulator, program]).strip() != "scalar":
            raise Failure(f"{setting}: the vector loops were chosen")


def measure_errors(built: StandInBuild, toolchain: Toolchain) -> list[dict[str, Any]]:
    folder = emptied(built.plan.work / "values")
    judge: Command = [official_wheel.venv_python(), "-B", "-m", "traces.accuracy", folder]
    env = {"PYTHONPATH": str(REPLAY)}
    run(judge, env=env)
    loops = build_replay(toolchain)
    check_choice(loops, toolchain)

    def replay(cpu: str) -> Path:
        if cpu in VECTOR_CPUS:
            program, trace = loops, folder / "library"
        else:
            program, trace = build_program(built, "functors", built.flags), folder / "paddle"
        # OpenBLAS has faults of its own at VLEN 512, so GEMM comes from the reference BLAS.
        emulator = toolchain.emulator(VECTOR_CPUS.get(cpu, cpu), "netlib", PADDLE_KERNELS="1")
        try:
            run([*emulator, program, trace, trace / cpu])
        except Failure as error:
            raise Failure(f"{cpu}: {error}") from None
        return trace / cpu

    verdict = run([*judge, *on_all_cores(replay, ["no V", *VECTOR_CPUS])], env=env)
    rows: list[dict[str, Any]] = json.loads(verdict)
    return rows


def check_isolation(built: StandInBuild, toolchain: Toolchain) -> str:
    """Vector code that the linker could share, or that runs at load, would crash plain rv64gc."""
    lines = []
    for target in ("vector_loops", "float16_loops"):
        (loops,) = build_replay(toolchain).parent.glob(f"CMakeFiles/{target}.dir/**/*.o")
        symbols = run([*toolchain.command("nm"), "--demangle", "--defined-only", loops])
        lines += [line.split(maxsplit=2) for line in symbols.splitlines()]
    if shared := [name for _, kind, name in lines if kind in "TW" or "_GLOBAL__sub" in name]:
        raise Failure(f"the vector loops share or initialize {', '.join(shared)}")
    return "no shared function, no initializer"


def check_accuracy(built: StandInBuild, toolchain: Toolchain) -> str:
    rows = measure_errors(built, toolchain)
    faults = []
    for row in rows:
        bound = BOUNDS[row["kernel"]]
        if row["cpu"] not in VECTOR_CPUS:
            bound = max(bound, PADDLE_SCALAR_BOUNDS.get(row["kernel"], 0))
        if not row["error"] <= bound + LIMITS["SLACK"]:
            name = f"{row['kernel']} {row['dtype']}, {row['cpu']}"
            fault = f"{name}: {row['error']:.3g} ULP from exact, above {bound}"
            faults.append(f"{fault}: {row.get('example')}")
    if faults:
        raise Failure("\n".join(faults))
    cases = sum(row["cases"] for row in rows)
    return f"{cases:,} cases of {len(BOUNDS)} operators, with and without vectors"
