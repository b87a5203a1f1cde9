"""Let a cross build run the target's programs: Paddle's generators and the package's tests."""

import shutil
import struct
from collections.abc import Sequence
from pathlib import Path

from paddle_recipe import platforms

from ..fetching import debian, tools
from ..toolbox.messages import Failure
from ..toolbox.processes import run
from ..toolbox.storage import scratch_folder
from .plan import Plan

ELF_IDENT = b"\x7fELF\x02\x01\x01".ljust(16, b"\0")
PRIVATE_BINFMT = """
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc &&
printf %s "$0" > /proc/sys/fs/binfmt_misc/register &&
exec "$@"
"""


def platform_of(architecture: str) -> platforms.Platform:
    """An architecture is the end of a conda subdir, such as riscv64 or 64."""
    return platforms.BY_SUBDIR[f"linux-{architecture}"]


def smallest_program(architecture: str) -> bytes:
    platform = platform_of(architecture)
    machine, code = platform.elf_number, platform.exit_code
    address, size = 0x10000, 120 + len(code)
    header = struct.pack("<HHIQQQI6H", 2, machine, 1, address + 120, 64, 0, 0, 64, 56, 1, 0, 0, 0)
    segment = struct.pack("<II6Q", 1, 5, 0, address, address, size, size, 0x10000)
    return ELF_IDENT + header + segment + code


def can_run(architecture: str, prefix: list[str]) -> bool:
    with scratch_folder() as scratch:
        probe = scratch / "probe"
        probe.write_bytes(smallest_program(architecture))
        probe.chmod(0o755)
        try:
            run([*prefix, probe])
        except (Failure, OSError):
            return False
    return True


def private_binfmt(architecture: str, qemu: Path | str) -> list[str]:
    def escaped(data: bytes) -> str:
        return "".join(f"\\x{byte:02x}" for byte in data)

    magic = ELF_IDENT + struct.pack("<HH", 2, platform_of(architecture).elf_number)
    # The mask accepts any OS ABI, and position-independent executables as well as plain ones.
    mask = b"\xff" * 7 + b"\0" * 9 + b"\xfe\xff\xff\xff"
    rule = f"|qemu-{architecture}|M||{escaped(magic)}|{escaped(mask)}|{qemu}|F"
    return ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", PRIVATE_BINFMT, rule]


def launcher(platform: str) -> list[str]:
    """The words to put before a command so that it can run the platform's programs."""
    architecture = platform.removeprefix("linux-")
    if platform == tools.NATIVE or can_run(architecture, []):
        return []
    name = platform_of(architecture).machine
    obstacle = "a private one needs Linux 6.7 and user namespaces"
    try:
        qemu: Path | str | None = debian.qemu(name)
    except Failure as error:
        qemu = shutil.which(f"qemu-{name}-static") or shutil.which(f"qemu-{name}")
        obstacle = obstacle if qemu else f"qemu cannot be fetched ({error})"
    if qemu and can_run(architecture, prefix := private_binfmt(architecture, qemu)):
        return prefix
    install = "dnf install" if shutil.which("dnf") else "apt-get install binfmt-support"
    raise Failure(
        f"Nothing here runs {name} programs: the host has no binfmt rule, and {obstacle}.\n"
        f"An administrator must run: sudo {install} qemu-user-static"
    )


def target_environment(subdir: str, glibc: str, channels: Sequence[str]) -> dict[str, str]:
    """An environment has no C library of its own, so a foreign one takes it from a sysroot."""
    if subdir == tools.NATIVE:
        return {}
    prefix = tools.environment("sysroot", [f"sysroot_{subdir}={glibc}"], list(channels))
    return {"QEMU_LD_PREFIX": str(next(prefix.glob("*/sysroot"))), "CONDA_OVERRIDE_GLIBC": glibc}


def environment(plan: Plan) -> dict[str, str]:
    return target_environment(plan.platform, plan.variant["c_stdlib_version"], plan.channels)
