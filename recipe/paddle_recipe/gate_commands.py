"""The gate's checks on the commands that CMake has planned. They run nothing."""

import re
from collections.abc import Iterator
from pathlib import Path

from .cmake_api import Project

X86_ARGUMENT = re.compile(
    r"-m(32|64|mmx|sse.*|ssse3|avx.*|fma|f16c)|-m(arch|tune)=(nocona|haswell|core.*|x86-64.*)"
    r"|-DPADDLE_WITH_(AVX.*|SSE3|XBYAK|MKLML|DNNL)(=.*)?"
)
# When one of these macros is defined, phi_core must link the library beside it.
FEATURES = {
    "PADDLE_WITH_SLEEF": "sleef",
    "PADDLE_USE_REFERENCE_CBLAS": "cblas",
    "PADDLE_USE_OPENBLAS": "openblas",
    "PADDLE_WITH_DNNL": "dnnl",
    "PADDLE_WITH_GLOO": "gloo",
}


def defines(project: Project, macro: str) -> bool:
    return any(argument.split("=")[0] == f"-D{macro}" for argument in project.core.arguments)


def linked(project: Project, library: str) -> list[str]:
    pattern = re.compile(rf"-l{library}|(.*/)?lib{library}\.(a|so[.\d]*)")
    if not (arguments := project.target("phi_core").link_arguments):
        raise LookupError("CMake's reply has no link command for phi_core")
    return list(filter(pattern.fullmatch, arguments))


def check_blas(project: Project, prefix: Path) -> Iterator[str]:
    if "extern_openblas" in project.targets:
        yield "the BLAS provider is the vendored OpenBLAS, not the environment's (see patch 0005)"
    elif found := linked(project, "openblas"):
        yield f"the BLAS provider is {found[0]}, not the environment's libcblas (see patch 0005)"
    elif str(prefix / "lib/libcblas.so") not in linked(project, "cblas"):
        yield "the BLAS provider is not the environment's libcblas (see patches 0003 and 0005)"


def check_features(project: Project) -> Iterator[str]:
    for macro, library in FEATURES.items():
        if defines(project, macro) and not linked(project, library):
            yield f"{macro} is defined, but phi_core does not link lib{library}"


def commands(project: Project) -> Iterator[tuple[str, list[str]]]:
    for name, target in project.targets.items():
        for compilation in target.compilations:
            yield compilation.sources[0], compilation.arguments
        yield f"the link of {name}", target.link_arguments


def check_architecture(project: Project, platform: str) -> Iterator[str]:
    """Name each fault once, with the first command that has it."""
    if not any(target.compilations for target in project.targets.values()):
        raise LookupError("CMake's reply has no compile command")
    first_seen: dict[str, str] = {}
    for subject, arguments in commands(project):
        if platform != "linux-64":
            for argument in filter(X86_ARGUMENT.fullmatch, arguments):
                first_seen.setdefault(
                    f"x86 argument {argument} reached a {platform} command", subject
                )
        # On x86-64, upstream gives single files a -march of their own.
        if platform == "linux-riscv64":
            for option in ("-march=", "-mabi="):
                values = sorted({argument for argument in arguments if argument.startswith(option)})
                if len(values) > 1:
                    first_seen.setdefault(f"conflicting {' and '.join(values)}", subject)
    for fault, subject in first_seen.items():
        yield f"{fault}, first in {subject}"
