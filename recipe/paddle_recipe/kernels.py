"""Build the kernels/ project: for the gate's trial, and into the package."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from . import platforms

# Where both recipes put that source, in the build's work folder.
PROJECT = Path("paddle-kernels")
PACKAGE = "paddle_kernels"
# Python runs this file as it starts, and it starts the fixes when Paddle is imported.
STARTER = "paddle_kernels.pth"
LIBRARY = "libpaddle_kernels.so"
# The exit status of the loops' test on a CPU that cannot run them.
NO_VECTORS = 77


def has_vectors() -> bool:
    return "scalar" not in os.environ["PADDLE_MATH"]


def highway_settings() -> dict[str, Path]:
    """Name the headers and the licence of conda-forge's Highway."""
    prefix = Path(os.getenv("PADDLE_HIGHWAY") or os.environ["BUILD_PREFIX"])
    settings = {"CMAKE_PREFIX_PATH": prefix}
    for record in prefix.glob("conda-meta/libhwy-*.json"):
        # A package's info folder is never installed. It stays in the package cache.
        package = json.loads(record.read_bytes())["extracted_package_dir"]
        settings["HIGHWAY_LICENSE"] = Path(package, "info/licenses/LICENSE")
    return settings


def cmake_build(folder: Path, targets: list[str], settings: dict[str, object], **env: str) -> None:
    settings = {**highway_settings(), "PADDLE_KERNELS_VECTORS": has_vectors(), **settings}
    options = [f"-D{name}={value}" for name, value in settings.items()]
    configure = ["cmake", "-G", "Unix Makefiles", "--log-level=WARNING", *options]
    subprocess.run([*configure, "-S", PROJECT, "-B", folder], env=os.environ | env, check=True)
    # MAX_JOBS may also be "auto".
    chosen = os.environ["MAX_JOBS"]
    jobs = chosen if chosen.isdigit() else os.environ["CPU_COUNT"]
    subprocess.run(["cmake", "--build", folder, "-j", jobs, "-t", *targets], check=True)


def build_on_headers(includes: list[Path], folder: Path) -> Path:
    """Build all libraries without linking Paddle, which comes later. Return the loops' test."""
    flags = [os.environ["CXXFLAGS"], *(f"-isystem {path.resolve()}" for path in includes)]
    settings: dict[str, object] = {"PADDLE_HEADERS_ONLY": "ON"}
    cmake_build(folder, ["all", "test_loops"], settings, CXXFLAGS=" ".join(flags))
    return folder / "test_loops"


def link_flags_without_rpaths(specs: Path) -> str:
    """Keep this build's folders out of the libraries, so that every build gives the same bytes.

    patchelf replaces an rpath later, but leaves padding as long as the old one. LDFLAGS has one
    rpath. conda's GCC adds another in its link command, so GCC's built-in command is used instead.
    """
    built_in = subprocess.check_output([os.environ["CXX"], "-dumpspecs"], text=True)
    command = built_in.partition("*link_command:\n")[2].partition("\n\n")[0]
    specs.write_text(f"*link_command:\n{command}\n\n")
    flags = [flag for flag in os.environ["LDFLAGS"].split() if not flag.startswith("-Wl,-rpath,")]
    return " ".join([*flags, f"-specs={specs}"])


def install(site: Path, platform: platforms.Platform) -> None:
    print("==> kernels", flush=True)
    shutil.copytree(PROJECT / PACKAGE, site / PACKAGE, ignore=shutil.ignore_patterns("__pycache__"))
    settings = {
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_SYSTEM_PROCESSOR": platform.machine,
        "CMAKE_INSTALL_PREFIX": site,
        "PADDLE_PACKAGE": site / "paddle",
        # The package's own tests compare each wrapper with this Paddle's kernel.
        "PADDLE_ANY_RELEASE": "ON",
    }
    with tempfile.TemporaryDirectory() as folder:
        flags = link_flags_without_rpaths(Path(folder, "specs"))
        # The gate compiled in a folder of the same depth, so ccache finds its objects again.
        cmake_build(Path(folder), ["install/strip"], settings, LDFLAGS=flags)
