"""Build the kernels/ project into the package."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import RECIPE, platforms

Words = Sequence[str | Path]

# Both recipes declare it as a source. Outside a build, the rehearsal compiles the checkout's copy.
IN_BUILD = "RECIPE_DIR" in os.environ
PROJECT = Path(os.environ["SRC_DIR"], "paddle-kernels") if IN_BUILD else RECIPE.parent / "kernels"
SOURCES = PROJECT / "src"
PACKAGE = "paddle_kernels"
# Python runs this file as it starts, and it starts the fixes when Paddle is imported.
STARTER = "paddle_kernels.pth"
LIBRARY = "libpaddle_kernels.so"
# The exit status of the loops' test on a CPU that cannot run them.
NO_VECTORS = 77


def has_vectors() -> bool:
    return "scalar" not in os.environ["PADDLE_MATH"]


def cmake_build(
    folder: Path,
    targets: Sequence[str],
    settings: Mapping[str, object],
    compiler: Words = (),
    flags: Words = (),
    cmake: str | Path = "cmake",
) -> None:
    """`compiler` and `flags` take the place of CXX and CXXFLAGS. `cmake` needs make on the PATH."""
    env = dict(os.environ)
    if compiler:
        env |= {"CXX": shlex.join(map(str, compiler)), "CXXFLAGS": shlex.join(map(str, flags))}
        # The compiler's words hold the launcher, if one is wanted.
        env.pop("CMAKE_CXX_COMPILER_LAUNCHER", None)
    options = [f"-D{name}={value}" for name, value in settings.items()]
    configure: Words = ["-S", PROJECT, "-B", folder, "-G", "Unix Makefiles", "--log-level=WARNING"]
    subprocess.run([cmake, *configure, *options], env=env, check=True)
    # MAX_JOBS may also be "auto".
    chosen = os.environ.get("MAX_JOBS", "")
    jobs = chosen if chosen.isdigit() else os.environ.get("CPU_COUNT", "1")
    subprocess.run([cmake, "--build", folder, "-j", jobs, "-t", *targets], env=env, check=True)


def recipe_settings() -> dict[str, object]:
    """Choose the variant, and name the headers and licence of conda-forge's Highway."""
    prefix = Path(os.getenv("PADDLE_HIGHWAY") or os.environ["BUILD_PREFIX"])
    settings = {"CMAKE_PREFIX_PATH": prefix, "PADDLE_KERNELS_VECTORS": has_vectors()}
    for record in prefix.glob("conda-meta/libhwy-*.json"):
        # A package's info folder is never installed. It stays in the package cache.
        package = json.loads(record.read_bytes())["extracted_package_dir"]
        settings["HIGHWAY_LICENSE"] = Path(package, "info/licenses/LICENSE")
    return settings


def build_without_paddle(
    compiler: Words,
    highway_include: Path,
    folder: Path,
    targets: Sequence[str],
    flags: Words = (),
    cmake: str | Path = "cmake",
) -> None:
    settings = {"PADDLE_KERNELS_WITH_PADDLE": "OFF", "HIGHWAY_INCLUDE_DIR": highway_include}
    cmake_build(folder, targets, settings, compiler, flags, cmake)


def compile_loops(
    compiler: Words,
    platform: platforms.Platform,
    highway_include: Path,
    folder: Path,
    extra_flags: Words = (),
    cmake: str | Path = "cmake",
) -> list[Path]:
    """Give the objects behind loops.h: the loops, and the check of the CPU."""
    build = folder / platform.machine
    build_without_paddle(compiler, highway_include, build, ["loops"], extra_flags, cmake)
    targets = {path.stem: code for path in build.glob("*/*.dir") for code in path.rglob("*.cc.o")}
    return [path.replace(folder / f"{name}.o") for name, path in targets.items()]


def check(
    compiler: Words, platform: platforms.Platform, paddle_flags: Words, folder: Path
) -> list[Path]:
    """Build all of the library on the headers that `paddle_flags` find, and the loops' test.

    The library is not linked to Paddle, which need not be compiled yet.
    """
    # CMake compiles in a folder of its own.
    flags = [Path(word).resolve() if Path(word).is_dir() else word for word in paddle_flags]
    settings = {**recipe_settings(), "PADDLE_HEADERS_ONLY": "ON"}
    build = folder / platform.machine
    cmake_build(build, ["all", "test_loops"], settings, compiler, flags)
    return [build / LIBRARY, build / "test_loops"]


def link_flags_without_rpaths(specs: Path) -> str:
    """Keep this build's folders out of the libraries, so that every build gives the same bytes.

    patchelf replaces an rpath later, but leaves padding as long as the old one. LDFLAGS has one
    rpath. conda's GCC adds another in its link command, so GCC's built-in command is used instead.
    """
    built_in = subprocess.check_output([os.environ["CXX"], "-dumpspecs"], text=True).split("\n\n")
    specs.write_text(next(f"{spec}\n\n" for spec in built_in if spec.startswith("*link_command:")))
    flags = [flag for flag in os.environ["LDFLAGS"].split() if not flag.startswith("-Wl,-rpath,")]
    return " ".join([*flags, f"-specs={specs}"])


def build(site: Path, platform: platforms.Platform) -> None:
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(PROJECT / PACKAGE, site / PACKAGE, ignore=ignore, dirs_exist_ok=True)
    print("==> kernels", flush=True)
    settings = {
        **recipe_settings(),
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_SYSTEM_PROCESSOR": platform.machine,
        "CMAKE_INSTALL_PREFIX": site,
        "PADDLE_PACKAGE": site / "paddle",
        # The package's own tests compare each wrapper with this Paddle's kernel.
        "PADDLE_ANY_RELEASE": "ON",
    }
    with tempfile.TemporaryDirectory() as folder:
        settings["CMAKE_SHARED_LINKER_FLAGS"] = link_flags_without_rpaths(Path(folder, "specs"))
        # The gate compiled in a folder of the same depth, so ccache finds its objects again.
        cmake_build(Path(folder, platform.machine), ["install/strip"], settings)
