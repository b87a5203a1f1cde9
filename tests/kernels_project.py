"""What the tests of kernels/ take from their machine: Paddle, compilers and emulators."""

import os
import shlex

from paddle_feedstock import FEEDSTOCK
from paddle_feedstock.fetching import debian, official_wheel, tools
from paddle_feedstock.rehearsal import toolchain
from paddle_feedstock.toolbox.storage import once
from support import output_of

PROJECT = FEEDSTOCK / "kernels"
LIBRARIES = ["pytest==9.0.2", "scikit-build-core==1.2.1", "auditwheel==6.6.0", "wheel"]
TOOLS = [
    *("gxx_impl_linux-64=14", "gxx_impl_linux-aarch64=14"),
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


def venv_with_kernels(folder):
    """A new venv that sees the untouched official wheel, and has kernels/ installed by pip."""
    official = official_wheel.venv_python()
    output_of(official, "-m", "venv", "--without-pip", folder)
    (site,), (wheel_site,) = (
        top.glob("lib/*/site-packages") for top in (folder, official.parents[1])
    )
    (site / "borrowed.pth").write_text(f"{wheel_site}\n{libraries()}\n")
    python = folder / "bin/python"
    install = ["-m", "pip", "install", "--no-build-isolation", "--no-index", PROJECT]
    output_of(python, *install, env=build_environment())
    return python
