"""Count the guest instructions between a program's markers, with the plugin programs/counter.c."""

import re
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from paddle_feedstock.fetching import debian, tools
from paddle_feedstock.rehearsal.toolchain import write_launcher
from paddle_feedstock.toolbox.messages import Failure
from paddle_feedstock.toolbox.processes import Command, run
from paddle_feedstock.toolbox.storage import once, sha256

PLUGIN = Path(__file__).parent / "programs/counter.c"


class Count(NamedTuple):
    instructions: int
    # Each vector instruction counts once for every register of its group.
    weighted: int


def total(counts: Iterable[Count]) -> Count:
    return Count(*map(sum, zip(*counts, strict=True)))


def counting_qemu(machine: str) -> Path:
    """qemu 7.2 with the plugin loaded. Debian's later builds are static, and take no plugins."""
    root = once("qemu-7.2", (), lambda to: debian.unpack(to, "bookworm", "amd64", ["qemu-user"]))

    def install(folder: Path) -> None:
        compiler = (
            tools.environment("gcc", ["gcc_impl_linux-64"]) / "bin/x86_64-conda-linux-gnu-gcc"
        )
        run([compiler, "-O2", "-shared", "-fPIC", PLUGIN, "-o", folder / "counter.so"])
        # It starts on the C library that was unpacked with it, whatever the host's is.
        libraries = [root / parent / "x86_64-linux-gnu" for parent in ("lib", "usr/lib")]
        write_launcher(
            folder / "qemu",
            *(
                libraries[0] / "ld-linux-x86-64.so.2",
                "--library-path",
                ":".join(map(str, libraries)),
            ),
            *(root / "usr/bin" / f"qemu-{machine}", "-plugin", folder / "counter.so"),
        )

    return once("counter", (root, machine, sha256(PLUGIN)), install) / "qemu"


def count(emulator: Command, *program: str | Path) -> list[tuple[str, Count]]:
    """The program prints a name for each pair of markers."""
    done = subprocess.run([*emulator, *program], capture_output=True, text=True, errors="replace")
    report = re.compile(r"counted (\d+) (\d+)\n")
    if done.returncode:
        errors = report.sub("", done.stderr)[-2000:]
        raise Failure(f"{program[0]} exited with status {done.returncode}:\n{errors}")
    # Every other report is for the stretch between one pair and the next.
    counts = [Count(*map(int, numbers)) for numbers in report.findall(done.stderr)[1::2]]
    return list(zip(done.stdout.splitlines(), counts, strict=True))
