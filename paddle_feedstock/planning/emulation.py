"""Let a cross build run the target's programs: Paddle's generators and the package's tests."""

import re
import shutil
import struct
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from paddle_recipe.platforms import BY_MACHINE, BY_SUBDIR

from ..fetching import debian, tools
from ..toolbox.messages import Failure
from ..toolbox.processes import run
from ..toolbox.storage import scratch_folder
from .plan import Plan

ELF_IDENT = b"\x7fELF\x02\x01\x01".ljust(16, b"\0")
BINFMT = Path("/proc/sys/fs/binfmt_misc")
PRIVATE_BINFMT = """
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc &&
printf %s "$0" > /proc/sys/fs/binfmt_misc/register &&
exec "$@"
"""


@dataclass(frozen=True)
class Emulator:
    launcher: list[str]
    description: str


def smallest_program(machine: str) -> bytes:
    number, code = BY_MACHINE[machine].elf_number, BY_MACHINE[machine].exit_code
    address, size = 0x10000, 120 + len(code)
    header = struct.pack("<HHIQQQI6H", 2, number, 1, address + 120, 64, 0, 0, 64, 56, 1, 0, 0, 0)
    segment = struct.pack("<II6Q", 1, 5, 0, address, address, size, size, 0x10000)
    return ELF_IDENT + header + segment + code


def can_run(machine: str, prefix: list[str]) -> bool:
    with scratch_folder() as scratch:
        probe = scratch / "probe"
        probe.write_bytes(smallest_program(machine))
        probe.chmod(0o755)
        try:
            run([*prefix, probe])
        except (Failure, OSError):
            return False
    return True


def private_binfmt(machine: str, qemu: Path | str) -> list[str]:
    def escaped(data: bytes) -> str:
        return "".join(f"\\x{byte:02x}" for byte in data)

    magic = ELF_IDENT + struct.pack("<HH", 2, BY_MACHINE[machine].elf_number)
    # The mask accepts any OS ABI, and position-independent executables as well as plain ones.
    mask = b"\xff" * 7 + b"\0" * 9 + b"\xfe\xff\xff\xff"
    rule = f"|qemu-{machine}|M||{escaped(magic)}|{escaped(mask)}|{qemu}|F"
    return ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", PRIVATE_BINFMT, rule]


def version_of(qemu: Path | str) -> str:
    try:
        return run([qemu, "--version"]).partition("\n")[0]
    except (Failure, OSError):
        # A rule that a container registered names a file that is no longer there.
        return f"{qemu}, of unknown version"


def host_emulator(machine: str) -> Emulator:
    rules = (rule.read_text() for rule in BINFMT.glob(f"*{machine}*"))
    programs = re.findall(r"(?m)^interpreter (.+)", "".join(rules))
    # Debian's rules name a link that would pass --version to the guest, so the link is resolved.
    version = version_of(Path(programs[0]).resolve()) if programs else "an unknown emulator"
    return Emulator([], f"{version}, by the host's binfmt rule")


def private_emulator(machine: str, qemu: Path | str) -> Emulator:
    words = private_binfmt(machine, qemu)
    return Emulator(words, f"{version_of(qemu)}, by a private binfmt rule")


def allows_private_rules(machine: str) -> bool:
    try:
        run([*private_binfmt(machine, sys.executable), "true"])
    except (Failure, OSError):
        return False
    return True


def choose(platform: str) -> Emulator:
    """Debian's qemu comes first. A host's may crash, or hide the vectors from the tests."""
    if platform == tools.NATIVE:
        return Emulator([], "none")
    machine = BY_SUBDIR[platform].machine
    obstacle = "a private one needs Linux 6.7 and user namespaces"
    preferred, last_resort = [], []
    if allows_private_rules(machine):
        try:
            preferred = [private_emulator(machine, debian.qemu(machine))]
        except Failure as error:
            obstacle = f"qemu cannot be fetched ({error})"
        if qemu := shutil.which(f"qemu-{machine}-static") or shutil.which(f"qemu-{machine}"):
            last_resort = [private_emulator(machine, qemu)]
    for emulator in (*preferred, host_emulator(machine), *last_resort):
        if can_run(machine, emulator.launcher):
            return emulator
    install = "dnf install" if shutil.which("dnf") else "apt-get install binfmt-support"
    raise Failure(
        f"Nothing here runs {machine} programs: the host has no binfmt rule, and {obstacle}.\n"
        f"An administrator must run: sudo {install} qemu-user-static"
    )


def launcher(platform: str) -> list[str]:
    """Return the arguments to put before a command so that it can run the platform's programs."""
    return choose(platform).launcher


def target_environment(subdir: str, glibc: str, channels: Sequence[str]) -> dict[str, str]:
    """An environment has no C library of its own, so a foreign one takes it from a sysroot."""
    if subdir == tools.NATIVE:
        return {}
    prefix = tools.environment("sysroot", [f"sysroot_{subdir}={glibc}"], list(channels))
    return {"QEMU_LD_PREFIX": str(next(prefix.glob("*/sysroot"))), "CONDA_OVERRIDE_GLIBC": glibc}


def environment(plan: Plan) -> dict[str, str]:
    return target_environment(plan.platform, plan.variant["c_stdlib_version"], plan.channels)
