"""Compile the kernel library in kernels/, and put it beside Paddle's own libraries."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import platforms

Words = Sequence[str | Path]

SOURCES = Path(__file__).resolve().parents[2] / "kernels/src"
LIBRARY = "libpaddle_kernels.so"
COMMON_FLAGS = ("-std=c++17", "-O2", "-fPIC", "-fvisibility=hidden", "-DNDEBUG")
# The loops round each step where their source says so, and need nothing of the C++ runtime.
LOOP_FLAGS = (
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-exceptions",
    "-DHWY_COMPILE_ONLY_STATIC",
)
# cpu.cc checks for these same extensions at run time.
VECTOR_FLAGS = {
    platforms.X86_64: ("-march=x86-64-v3", "-DHWY_DISABLE_PCLMUL_AES"),
    platforms.AARCH64: (),
    # GCC's early scheduling keeps more values alive than there are wide vector registers.
    platforms.RISCV64: ("-march=rv64gcv", "-fno-schedule-insns"),
}


def compile_unit(compiler: Words, source: str, folder: Path, flags: Words) -> Path:
    output = folder / Path(source).with_suffix(".o").name
    command = [*compiler, *COMMON_FLAGS, *flags, "-c", SOURCES / source, "-o", output]
    subprocess.run(command, check=True)
    return output


def compile_loops(
    compiler: Words,
    platform: platforms.Platform,
    highway_include: Path,
    folder: Path,
    extra_flags: Words = (),
) -> list[Path]:
    """Give the objects behind loops.h: the loops, and the check of the CPU."""
    # The folder holds the build machine's other headers too, so it is searched last.
    vector_flags = [*LOOP_FLAGS, *VECTOR_FLAGS[platform], "-idirafter", str(highway_include)]
    return [
        compile_unit(compiler, "loops/table.cc", folder, [*vector_flags, *extra_flags]),
        compile_unit(compiler, "cpu.cc", folder, extra_flags),
    ]


def compile_wrappers(compiler: Words, paddle_flags: Words, folder: Path) -> Path:
    # The macro leaves out the parts of Paddle's headers that need its third parties' headers.
    flags = [*paddle_flags, "-DPADDLE_WITH_CUSTOM_KERNEL"]
    return compile_unit(compiler, "wrappers/install.cc", folder, flags)


def check(
    compiler: Words, platform: platforms.Platform, paddle_flags: Words, folder: Path
) -> list[Path]:
    """Compile all of the library against the headers that `paddle_flags` find. Do not link."""
    highway_include = Path(os.getenv("PADDLE_HIGHWAY") or os.environ["BUILD_PREFIX"], "include")
    return [
        compile_wrappers(compiler, paddle_flags, folder),
        *compile_loops(compiler, platform, highway_include, folder),
    ]


def words_of(variable: str) -> list[str]:
    return shlex.split(os.environ.get(variable, ""))


def build(site: Path, platform: platforms.Platform) -> None:
    if "scalar" in os.environ.get("PADDLE_MATH", ""):
        return
    print("==> kernels", flush=True)
    launcher = words_of("CMAKE_CXX_COMPILER_LAUNCHER")
    compiler = [*launcher, *shlex.split(os.environ["CXX"]), *words_of("CXXFLAGS")]
    libraries = site / "paddle/libs"
    with tempfile.TemporaryDirectory() as folder:
        # Paddle's headers quote their own paths in error messages.
        flags: Words = ["-isystem", site / "paddle/include", f"-ffile-prefix-map={site}=."]
        objects = check(compiler, platform, flags, Path(folder))
        link: Words = [
            *words_of("LDFLAGS"),
            "-shared",
            "-s",
            "-L",
            libraries,
            "-lphi_core",
            "-lcommon",
        ]
        subprocess.run([*compiler, *objects, *link, "-o", libraries / LIBRARY], check=True)
