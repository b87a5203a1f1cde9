"""Compile programs for plain rv64gc against the wheel's headers, with no run of the recipe."""

import shutil
from pathlib import Path

from paddle_feedstock import RECIPE
from paddle_feedstock.fetching import official_wheel, tools
from paddle_feedstock.rehearsal.recipe_run import PROGRAMS, REPLAY
from paddle_feedstock.rehearsal.toolchain import TRIPLET, Toolchain
from paddle_feedstock.toolbox.messages import say
from paddle_feedstock.toolbox.processes import Command, run
from paddle_feedstock.toolbox.storage import once, sha256
from paddle_recipe import patching

# The headers need these patches to compile for riscv64.
PATCHES = ("0002", "0006", "0012")
# Those of the long compile's flags that shape the code.
FLAGS = [
    *("-std=c++17", "-O3", "-DNDEBUG", "-march=rv64imafdc", "-fPIC", "-fsigned-char", "-w"),
    *("-fstack-protector-strong", "-fno-omit-frame-pointer", "-include", "cstdint"),
    *("-DPADDLE_USE_REFERENCE_CBLAS", "-DPADDLE_DISABLE_PROFILER", "-DPHI_SHARED"),
]


def patched_headers(toolchain: Toolchain) -> Path:
    patches = [next(RECIPE.glob(f"patches/{number}-*.patch")) for number in PATCHES]

    def fill(site: Path) -> None:
        include = site / "paddle/include"
        shutil.copytree(official_wheel.text_files() / "paddle/include/paddle", include / "paddle")
        for patch in patches:
            patching.apply_to_wheel(patch, site, tools.program("build", "patch"))
        # The wheel's configuration has oneDNN on, in its first switch.
        config = include / "paddle/phi/config.h"
        config.write_text(config.read_text().replace("#if ON", "#if OFF", 1))
        target = toolchain.sysroot / "usr/include" / TRIPLET
        shutil.copy(target / "cblas-netlib.h", include / "cblas.h")
        for name in ("cblas_mangling.h", "sleef.h"):
            shutil.copy(target / name, include)

    inputs = (official_wheel.text_files(), toolchain.root, [sha256(patch) for patch in patches])
    return once("riscv64-headers", inputs, fill) / "paddle/include"


def build(toolchain: Toolchain, source: Path, sleef: bool = False) -> Path:
    """The program is kept until one of its inputs changes."""
    folders = (patched_headers(toolchain), toolchain.headers, toolchain.headers / "eigen3")
    flags = [*FLAGS, *(f"-I{folder}" for folder in folders)]
    # The emulator chooses which libblas.so.3 the program then gets.
    libraries: list[str | Path] = [
        toolchain.libraries / "blas/libblas.so.3",
        "-Wl,--allow-shlib-undefined",
    ]
    if sleef:
        flags += ["-DPADDLE_WITH_SLEEF", "-DPADDLE_SLEEF_POW_PRECISION=10"]
        libraries.append(toolchain.libraries / "libsleef.so.3")

    def compile_into(folder: Path) -> None:
        say(f"Compiling {source.name} against Paddle's headers, once")
        compiler, library = toolchain.command("g++"), folder / "program.so"
        # As a library it can leave Paddle's error paths unresolved, which are in .cc files.
        shared: Command = ["-shared", "-Wl,-z,lazy", "-o", library]
        run([*compiler, *flags, f"-I{PROGRAMS}", f"-I{REPLAY}", source, *shared, *libraries])
        run([*compiler, library, "-o", folder / "program", "-Wl,--allow-shlib-undefined"])

    texts = [
        sha256(path) for path in (source, *sorted([*PROGRAMS.glob("*.h"), *REPLAY.glob("*.h")]))
    ]
    return once(f"riscv64-{source.stem}", (flags, texts), compile_into) / "program"
