"""The gate's early compiles, of the code that is most likely to fail late in a build."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from . import RECIPE, cmake_api, elf, gate_commands, kernels, patching, platforms
from .gate_trials import BUILD, Unchecked, failure_of

PROBE = Path(__file__).with_name("probe.cc")
# No patch can be checked against these files, so a macro or a header turns their x86 code off.
GUARDED_SOURCES = ("paddle/phi/backends/cpu/cpu_info.cc", "paddle/phi/core/platform/denormal.cc")
# These headers appear during the compile. CMake has written Paddle's other generated ones by now.
GENERATED_LATER = ("*.pb.h", "*/pd_op.h", "*/pd_api.h", "*/api/generated/*")
MISSING_HEADER = re.compile(r"fatal error: (\S+): No such file")
SCALAR_CURE = "Build with --scalar (paddle_math: scalar) to leave out SLEEF and the kernel library."


def compiler(language: str) -> list[str]:
    launcher = os.environ.get(f"CMAKE_{language}_COMPILER_LAUNCHER")
    return [*filter(None, [launcher]), os.environ["CC" if language == "C" else "CXX"]]


def early_compilations(project: cmake_api.Project) -> dict[Path, list[str]]:
    """Map each source to the command that compiles it."""
    touched = [patching.touched_files(patch) for patch in RECIPE.glob("patches/00*.patch")]
    headers = sorted({name for files in touched for name in files if name.endswith(".h")})
    includes = [f"-include{header}" for header in headers]
    commands = {PROBE: [*compiler("CXX"), *project.core.arguments, *includes, "-O0"]}
    for name in ("phi_core", "paddle"):
        for group in project.targets[name].compilations:
            for source in group.sources:
                # These C files use CPython's internals, which change with each Python.
                follows_python = group.language == "C" and "/pybind/sot/" in source
                if follows_python or source in GUARDED_SOURCES:
                    commands[Path(source)] = [*compiler(group.language), *group.arguments]
    return commands


def explain(source: Path, error: str) -> str:
    missing = MISSING_HEADER.search(error)
    if missing and any(fnmatch(missing[1], pattern) for pattern in GENERATED_LATER):
        return Unchecked(f"{source.name} is unchecked, since {missing[1]} is generated later")
    cure = f" {SCALAR_CURE}" if "sleef" in error.lower() else ""
    return f"{source.name} does not compile: {error}.{cure}"


def check_sources(project: cmake_api.Project, scratch: Path) -> Iterator[str]:
    called: set[str] = set()
    for source, command in early_compilations(project).items():
        output = BUILD / f"gate-{source.stem}.o"
        if error := failure_of([*command, "-c", source, "-o", output]):
            yield explain(source, error)
        else:
            undefined = subprocess.check_output(["nm", "--undefined-only", output], text=True)
            called.update(re.findall(r"\bSleef_\w+", undefined))
    if gate_commands.defines(project, "PADDLE_WITH_SLEEF"):
        library = Path(os.environ["PREFIX"]) / "lib/libsleef.so"
        if absent := sorted(called - elf.read(library).defined):
            yield f"the environment's SLEEF lacks {', '.join(absent)}. {SCALAR_CURE}"


def check_kernels(project: cmake_api.Project, scratch: Path) -> Iterator[str]:
    """Compile the kernel library as the install step will, but on the source tree's headers."""
    if "scalar" in os.environ["PADDLE_MATH"]:
        return
    command = [*compiler("CXX"), *shlex.split(os.environ["CXXFLAGS"])]
    platform = platforms.BY_SUBDIR[os.environ["target_platform"]]
    try:
        kernels.check(command, platform, ["-isystem", ".", "-isystem", BUILD, "-O0"], scratch)
    except subprocess.CalledProcessError:
        yield f"the kernel library does not compile: see the compiler's errors above. {SCALAR_CURE}"
