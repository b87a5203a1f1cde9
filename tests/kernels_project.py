"""What the tests of kernels/ take from their machine: Paddle, compilers and emulators."""

import os
import shlex
import shutil

from paddle_feedstock import FEEDSTOCK
from paddle_feedstock.fetching import debian, official_wheel, tools
from paddle_feedstock.rehearsal import toolchain
from paddle_feedstock.toolbox.storage import once
from support import output_of

PROJECT = FEEDSTOCK / "kernels"
LIBRARIES = ["pytest==9.0.2", "scikit-build-core==1.2.1", "threadpoolctl==3.6.0"]
TOOLS = [
    *("gxx_impl_linux-64=14", "gxx_impl_linux-aarch64=14"),
    # The aarch64 Paddles run on this glibc.
    "sysroot_linux-aarch64=2.28",
    *("libhwy>=1.4", "cmake>=3.25", "patchelf<0.18"),
]


def tool_prefix():
    return tools.environment("kernel-tools", TOOLS)


def libraries():
    def install(folder):
        tools.pip(
            "install", "--target", folder, *LIBRARIES, python=[official_wheel.venv_python(), "-I"]
        )

    return once("kernel-libraries", LIBRARIES, install)


def build_environment():
    """pip builds with the machine's own g++, as for a user."""
    prefix = tool_prefix()
    return {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "CMAKE_PREFIX_PATH": prefix}


def machines_environment():
    """The variables that kernels/tests/machines.py reads."""
    prefix, riscv = tool_prefix(), toolchain.get()
    arm = prefix / "aarch64-conda-linux-gnu"
    words = {
        "X86_64_CXX": [prefix / "bin/x86_64-conda-linux-gnu-g++", f"-Wl,-rpath,{prefix}/lib"],
        "X86_64_QEMU": [debian.qemu("x86_64")],
        "AARCH64_CXX": [
            prefix / "bin/aarch64-conda-linux-gnu-g++",
            "-static-libstdc++",
            "-static-libgcc",
        ],
        "AARCH64_QEMU": [debian.qemu("aarch64"), "-L", arm / "sysroot"],
        "RISCV64_CXX": riscv.command("g++"),
        "RISCV64_QEMU": [riscv.qemu, "-L", riscv.sysroot],
    }
    return {f"KERNELS_{name}": shlex.join(map(str, value)) for name, value in words.items()}


def new_venv(folder, python, *sites, prefix=()):
    """A venv that sees pip, pytest and the packages in `sites`. Gives its Python."""
    output_of(*prefix, python, "-m", "venv", "--without-pip", folder)
    (site,) = folder.glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text("".join(f"{path}\n" for path in (*sites, libraries())))
    return folder / "bin/python"


def install_kernels(python, prefix=(), **variables):
    """Let pip install a copy of the folder alone, as a user would."""
    copy = shutil.copytree(PROJECT, python.parents[1] / "kernels")
    install = ["-m", "pip", "install", "--no-build-isolation", "--no-index", copy]
    output_of(*prefix, python, *install, env=build_environment() | variables)


def official_site():
    return next(official_wheel.venv_python().parents[1].glob("lib/python3.??/site-packages"))


def venv_with_kernels(folder):
    """A new venv with the untouched official wheel and kernels/."""
    python = new_venv(folder, official_wheel.venv_python(), official_site())
    install_kernels(python)
    return python
