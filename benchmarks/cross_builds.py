"""Build the kernel library's programs that need no Paddle, for riscv64 and aarch64."""

from functools import cache
from pathlib import Path

from paddle_feedstock import FEEDSTOCK
from paddle_feedstock.fetching import debian, tools
from paddle_feedstock.rehearsal import toolchain
from paddle_feedstock.toolbox.processes import Command, run
from paddle_feedstock.toolbox.storage import locked, once

KERNELS = FEEDSTOCK / "kernels"


def riscv64_gcc_14() -> Command:
    """Debian 13's compiler, which is what boards have."""

    def install(root: Path) -> None:
        debian.unpack(root, "trixie", "amd64", [f"g++-14-{toolchain.TRIPLET}"])
        toolchain.run_in_place(root)

    root = once("riscv64-gcc-14", (), install)
    return [root / f"usr/bin/{toolchain.TRIPLET}-g++-14", f"--sysroot={root}"]


def compiler(machine: str, gcc: int) -> Command:
    if machine == "riscv64":
        return riscv64_gcc_14() if gcc == 14 else toolchain.get().command("g++")
    prefix = tools.environment(f"aarch64-gcc-{gcc}", [f"gxx_impl_linux-aarch64 {gcc}.*"])
    return [prefix / "bin/aarch64-conda-linux-gnu-g++"]


@cache
def build(target: str, machine: str = "riscv64", gcc: int = 15) -> Path:
    """The build folder is kept, so that only what has changed is compiled again."""
    words, highway = ";".join(map(str, compiler(machine, gcc))), tools.highway(tools.CHANNELS)
    cmake = tools.environment("cmake", ["cmake>=3.25"]) / "bin/cmake"

    def configure(folder: Path) -> None:
        options = [f"-DCMAKE_CXX_COMPILER={words}", f"-DCMAKE_PREFIX_PATH={highway}"]
        run([cmake, "-S", KERNELS, "-B", folder, "-DPADDLE_KERNELS_WITH_PADDLE=OFF", *options])

    folder = once(f"{machine}-engine", (KERNELS, words, highway), configure)
    with locked(folder / "lock"):
        run([cmake, "--build", folder, "--target", target, "--parallel", "2"])
    return folder / target
