"""Build the Paddle-free programs for any machine, and run them there or under qemu.

KERNELS_RISCV64_CXX and KERNELS_RISCV64_QEMU hold the words that start that machine's compiler and
emulator, and likewise for AARCH64 and X86_64. The defaults are Debian's.
"""

import fcntl
import os
import platform
import shlex
import subprocess
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
NATIVE = platform.machine()

# The loops must need no extension but V. Hardware may fill unused lanes with ones.
RV64 = "rv64,zba=false,zbb=false,zbs=false"
RVV = f"{RV64},v=true,vext_spec=v1.0,rvv_ta_all_1s=true,rvv_ma_all_1s=true"
# For each name, the machine and qemu's words for the CPU.
CPUS = {
    "AVX2": ("x86_64", "Haswell"),
    "NEON": ("aarch64", "cortex-a53"),
    **{f"VLEN {bits}": ("riscv64", f"{RVV},vlen={bits}") for bits in (128, 256, 512, 1024)},
    "NEON FP16": ("aarch64", "neoverse-n1"),
    **{
        f"Zvfh {bits}": ("riscv64", f"{RVV},zfh=true,zvfh=true,vlen={bits}")
        for bits in (128, 256, 512, 1024)
    },
    # It only converts to and from float16.
    "Zvfhmin": ("riscv64", f"{RVV},zfh=true,zvfhmin=true"),
    "no V": ("riscv64", f"{RV64},v=false"),
    "no AVX2": ("x86_64", "Nehalem"),
}


def run(*command, env=None, **options):
    """Output and errors come back together, in `stdout`. `env` adds to the environment."""
    added = {name: str(value) for name, value in (env or {}).items()}
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(list(map(str, command)), env=os.environ | added, **output, **options)


def output_of(*command, **options):
    result = run(*command, **options)
    assert result.returncode == 0, result.stdout
    return result.stdout


def compiler(machine):
    return os.environ.get(f"KERNELS_{machine.upper()}_CXX", f"{machine}-linux-gnu-g++")


def emulator(cpu):
    """The words to put before a program, so that it runs on this CPU."""
    machine, model = CPUS[cpu]
    if machine == NATIVE and cpu == "AVX2":
        return []
    debian = f"qemu-{machine} -L /usr/{machine}-linux-gnu"
    return [*shlex.split(os.environ.get(f"KERNELS_{machine.upper()}_QEMU", debian)), "-cpu", model]


def build(root, target, machine=NATIVE, sanitizer=None):
    """Return the path of a CMake target's program. Builds below one root share their objects."""
    folder = root / f"{machine}-{sanitizer or 'plain'}"
    folder.mkdir(parents=True, exist_ok=True)
    flags = f"-fsanitize={sanitizer} -g1" if sanitizer else ""
    env = {"CXX": compiler(machine), "CXXFLAGS": flags}
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        output_of("cmake", "-S", PROJECT, "-B", folder, "-DPADDLE_KERNELS_WITH_PADDLE=OFF", env=env)
        output_of("cmake", "--build", folder, "--target", target, "--parallel", 2)
    return folder / target
