"""On riscv64 the kernel library's loops are right, and run only on a CPU that has vectors."""

import json
import runpy
import shlex
from pathlib import Path
from typing import Any

from .. import KERNELS
from ..fetching import official_wheel, tools
from ..toolbox.messages import Failure
from ..toolbox.processes import Command, on_all_cores, run
from ..toolbox.storage import emptied, once, sha256
from .execution import build_program
from .recipe_run import REPLAY, StandInBuild
from .toolchain import CPUS, Toolchain

SOURCES = KERNELS / "src"
# The cases, their bounds and the program that runs them belong to the library's own tests.
LIMITS = runpy.run_path(str(REPLAY / "traces/bounds.py"))
BOUNDS: dict[str, float] = LIMITS["BOUNDS"]
# Where Paddle's own code, which runs without vectors, is less exact.
PADDLE_SCALAR_BOUNDS = {"tanh": 5, "softmax": 16}
# The loops must need no extension but V. The library's own tests cover the other widths.
VECTOR_CPUS = {"VLEN 256": f"{CPUS['VLEN 256']},zba=false,zbb=false,zbs=false"}


def loop_objects(toolchain: Toolchain) -> list[Path]:
    """Compile the loops as the recipe does, or reuse the objects of the same sources."""
    highway = tools.highway(tools.CHANNELS) / "include"
    sources = [Path(__file__), *sorted(SOURCES.rglob("*.*"))]

    def compile_into(folder: Path) -> None:
        cmake, build = tools.environment("cmake", ["cmake>=3.25"]) / "bin/cmake", folder / "build"
        settings = ["-DPADDLE_KERNELS_WITH_PADDLE=OFF", f"-DHIGHWAY_INCLUDE_DIR={highway}"]
        env = {"CXX": shlex.join(map(str, toolchain.command("g++"))), "CXXFLAGS": ""}
        run([cmake, "-S", KERNELS, "-B", build, "-G", "Unix Makefiles", *settings], env=env)
        run([cmake, "--build", build, "--target", "loops"])
        for target in build.glob("CMakeFiles/*.dir"):
            for code in target.rglob("*.cc.o"):
                code.replace(folder / f"{target.stem}.o")

    inputs = (toolchain.root, highway, [sha256(path) for path in sources])
    return sorted(once("riscv64-loops", inputs, compile_into).glob("*.o"))


def link_options(toolchain: Toolchain) -> Command:
    """The emulator chooses which libblas.so.3 the program then gets."""
    return [toolchain.libraries / "blas/libblas.so.3", "-Wl,--allow-shlib-undefined"]


def build_replay(toolchain: Toolchain, program: Path, *flags: str) -> Path:
    """Build the program that replays operators through the loops."""
    options: Command = ["-std=c++17", "-O2", f"-I{SOURCES}", *flags, "-o", program]
    inputs = [REPLAY / "kernels.cc", *loop_objects(toolchain), *link_options(toolchain)]
    run([*toolchain.command("g++"), *options, *inputs])
    return program


def check_choice(program: Path, toolchain: Toolchain) -> None:
    without_loops = {
        "no V": toolchain.emulator("no V"),
        "PADDLE_KERNELS=0": toolchain.emulator("VLEN 256", "openblas", PADDLE_KERNELS="0"),
    }
    for setting, emulator in without_loops.items():
        if run([*emulator, program]).strip() != "scalar":
            raise Failure(f"{setting}: the vector loops were chosen")


def measure_errors(built: StandInBuild, toolchain: Toolchain) -> list[dict[str, Any]]:
    folder = emptied(built.plan.work / "values")
    judge: Command = [official_wheel.venv_python(), "-B", "-m", "traces.accuracy", folder]
    env = {"PYTHONPATH": str(REPLAY)}
    run(judge, env=env)
    loops = build_replay(toolchain, folder / "kernels")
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
    (loops,) = (path for path in loop_objects(toolchain) if path.stem == "vector_loops")
    symbols = run([*toolchain.command("nm"), "--demangle", "--defined-only", loops])
    lines = [line.split(maxsplit=2) for line in symbols.splitlines()]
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
