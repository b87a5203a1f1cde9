"""The counting qemu as each CPU that the benchmarks name, with that machine's libraries."""

from dataclasses import replace
from pathlib import Path

from paddle_feedstock.fetching import tools
from paddle_feedstock.rehearsal import toolchain
from paddle_feedstock.toolbox.processes import Command, run
from paddle_feedstock.toolbox.storage import once, sha256

from . import cross_builds
from .instructions import counting_qemu

# It has NEON with half precision and no SVE, like most Arm boards of today.
ARM_CPU = "neoverse-n1"


def machine_of(cpu: str) -> str:
    return "aarch64" if cpu == ARM_CPU else "riscv64"


def arm_environment() -> Path:
    """A Python with numpy, and the C++ runtime."""
    specs = ["python=3.13", "numpy"]

    def install(prefix: Path) -> None:
        tools.create_environment(prefix, specs, tools.CHANNELS, "linux-aarch64", "2.28")

    return once("aarch64-python", specs, install)


def emulator(cpu: str, **env: str) -> Command:
    if cpu != ARM_CPU:
        counting = replace(toolchain.get(), qemu=counting_qemu("riscv64"))
        # This qemu has no switch for Zvfh, which comes with Zfh.
        words = toolchain.CPUS[cpu] + ",Zfh=true" * (cpu != "no V")
        return counting.emulator(words, "netlib", **env)
    compiler = Path(cross_builds.compiler("aarch64", 15)[0])
    sysroot = compiler.parents[1] / "aarch64-conda-linux-gnu/sysroot"
    env["LD_LIBRARY_PATH"] = str(arm_environment() / "lib")
    options = [word for name, value in env.items() for word in ("-E", f"{name}={value}")]
    return [counting_qemu("aarch64"), "-L", sysroot, "-cpu", cpu, *options]


def extensions_reported() -> Path:
    cross, source = toolchain.get(), Path(__file__).parent / "programs/extensions.c"

    def compile_into(folder: Path) -> None:
        run([*cross.command("gcc"), "-shared", "-fPIC", source, "-o", folder / "extensions.so"])

    return once("riscv64-extensions", (cross.root, sha256(source)), compile_into) / "extensions.so"


def our_emulator(cpu: str) -> Command:
    preload = {"LD_PRELOAD": str(extensions_reported())} if cpu.startswith("VLEN") else {}
    return emulator(cpu, PADDLE_KERNELS="1", **preload)
