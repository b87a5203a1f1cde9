"""The gate's early compiles, of the code that is most likely to fail late in a build."""

import os
import re
import subprocess
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from . import RECIPE, cmake_api, elf, gate_commands, interpreter, kernels, patching, platforms
from .gate_trials import BUILD, Unchecked, failure_of

PROBE = Path(__file__).with_name("probe.cc")
# No patch can be checked against these files, so a macro or a header turns their x86 code off.
GUARDED_SOURCES = ("paddle/phi/backends/cpu/cpu_info.cc", "paddle/phi/core/platform/denormal.cc")
# These use CPython's internals, which change with each Python.
FRAME_SOURCES = "*/pybind/sot/*.c"
# These headers appear during the compile. CMake has written Paddle's other generated ones by now.
GENERATED_LATER = ("*.pb.h", "*/pd_op.h", "*/pd_api.h", "*/api/generated/*")
MISSING_HEADER = re.compile(r"fatal error: (\S+): No such file")
SLEEF_CURE = "To leave SLEEF out, drop --sleef on riscv64, or pass --scalar elsewhere."
SCALAR_CURE = "Build with --scalar (paddle_math: scalar) to leave out its vector code."
# The test fails if too few of its random cases reach each loop, so it needs this many rounds.
LOOP_ROUNDS = "20"


def compiler(language: str) -> list[str]:
    launcher = os.environ.get(f"CMAKE_{language}_COMPILER_LAUNCHER")
    return [*filter(None, [launcher]), os.environ["CC" if language == "C" else "CXX"]]


def planned(target: cmake_api.Target, *patterns: str) -> dict[Path, list[str]]:
    """Map each of the target's sources that matches to the command that compiles it."""
    return {
        Path(source): [*compiler(group.language), *group.arguments]
        for group in target.compilations
        for source in group.sources
        if any(fnmatch(source, pattern) for pattern in patterns)
    }


def early_compilations(project: cmake_api.Project) -> dict[Path, list[str]]:
    touched = [patching.touched_files(patch) for patch in RECIPE.glob("patches/00*.patch")]
    headers = sorted({name for files in touched for name in files if name.endswith(".h")})
    includes = [f"-include{header}" for header in headers]
    probe = [*compiler("CXX"), *project.core.arguments, *includes, "-O0"]
    return {PROBE: probe, **planned(project.target("phi_core"), *GUARDED_SOURCES)}


def explain(source: Path, error: str) -> str:
    missing = MISSING_HEADER.search(error)
    if missing and any(fnmatch(missing[1], pattern) for pattern in GENERATED_LATER):
        return Unchecked(f"{source.name} is unchecked, since {missing[1]} is generated later")
    cure = f" {SLEEF_CURE}" if "sleef" in error.lower() else ""
    return f"{source.name} does not compile: {error}.{cure}"


def compile_all(commands: dict[Path, list[str]]) -> tuple[list[str], set[str]]:
    """Return the problems, and the symbols that the objects need and none of them defines."""
    problems = []
    needed: set[str] = set()
    defined: set[str] = set()
    for source, command in commands.items():
        output = BUILD / f"gate-{source.stem}.o"
        if error := failure_of([*command, "-c", source, "-o", output]):
            problems.append(explain(source, error))
            continue
        table = subprocess.check_output(["nm", "--extern-only", "--portability", output], text=True)
        for name, kind, *_ in map(str.split, table.splitlines()):
            (needed if kind == "U" else defined).add(name)
    return problems, needed - defined


def check_sources(project: cmake_api.Project, scratch: Path) -> Iterator[str]:
    problems, needed = compile_all(early_compilations(project))
    yield from problems
    if gate_commands.defines(project, "PADDLE_WITH_SLEEF"):
        exported = elf.read(Path(os.environ["PREFIX"]) / "lib/libsleef.so").defined
        if absent := sorted(name for name in needed - exported if name.startswith("Sleef_")):
            yield f"the environment's SLEEF lacks {', '.join(absent)}. {SLEEF_CURE}"


def check_python_internals(project: cmake_api.Project) -> Iterator[str]:
    """CPython's private inline code can call a function that it does not export."""
    if not (commands := planned(project.target("paddle"), FRAME_SOURCES)):
        raise LookupError(f"the target paddle has no {FRAME_SOURCES}")
    problems, needed = compile_all(commands)
    if problems:
        # A file that did not compile may define what the others need.
        yield from problems
        return
    prefix, platform = Path(os.environ["PREFIX"]), os.environ["target_platform"]
    exported = interpreter.exported_symbols(prefix, platforms.BY_SUBDIR[platform])
    if exported is None:
        raise LookupError(f"the host environment has no interpreter for {platform}")
    # Paddle's other files define names of their own that start with Py.
    pythons = interpreter.named_in_headers(prefix / f"include/python{os.environ['PY_VER']}")
    if absent := sorted(needed & pythons - exported):
        yield (
            f"the host's Python does not export {', '.join(absent)}, so libpaddle would link and "
            "then fail to load. Pin another patch release of Python in the config."
        )


def check_kernels(scratch: Path) -> Iterator[str]:
    """Build the kernel library on the source tree's headers, and test its loops."""
    try:
        loops = kernels.build_on_headers([Path(), BUILD], scratch)
    except subprocess.CalledProcessError:
        cure = SCALAR_CURE if kernels.has_vectors() else ""
        yield f"the kernel library does not compile: see the compiler's errors above. {cure}"
        return
    if not kernels.has_vectors():
        return
    result = subprocess.run([loops, LOOP_ROUNDS], capture_output=True, text=True, errors="replace")
    last_line = (result.stdout + result.stderr).strip().rpartition("\n")[2]
    if result.returncode == kernels.NO_VECTORS:
        yield Unchecked(f"no test of this build will run a vector kernel. {last_line}")
    elif result.returncode:
        cause = last_line or f"exit status {result.returncode}"
        yield f"the kernel library's loops fail their test here: {cause}. {SCALAR_CURE}"
    else:
        print("gate: the vector loops ran, and are right")
