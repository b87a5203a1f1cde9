"""Let a cross build run the target's programs: Paddle's generators and the package's tests."""

import shutil
import struct
import tempfile
from pathlib import Path

from . import debian, tools
from .plan import Plan
from .system import Failure, cache, run

# ELF machine number, and machine code for exit(0).
ARCHITECTURES = {
    "riscv64": (243, struct.pack("<3I", 0x00000513, 0x05D00893, 0x00000073)),
    "aarch64": (183, struct.pack("<3I", 0xD2800000, 0xD2800BA8, 0xD4000001)),
    "64": (62, bytes.fromhex("31ffb83c0000000f05")),
}
ELF_IDENT = b"\x7fELF\x02\x01\x01".ljust(16, b"\0")
PRIVATE_BINFMT = """
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc &&
printf %s "$0" > /proc/sys/fs/binfmt_misc/register &&
exec "$@"
"""


def smallest_program(architecture: str) -> bytes:
    machine, code = ARCHITECTURES[architecture]
    address, size = 0x10000, 120 + len(code)
    header = struct.pack("<HHIQQQI6H", 2, machine, 1, address + 120, 64, 0, 0, 64, 56, 1, 0, 0, 0)
    segment = struct.pack("<II6Q", 1, 5, 0, address, address, size, size, 0x10000)
    return ELF_IDENT + header + segment + code


def can_run(architecture: str, prefix: list[str]) -> bool:
    cache().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache()) as scratch:
        probe = Path(scratch) / "probe"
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

    magic = ELF_IDENT + struct.pack("<HH", 2, ARCHITECTURES[architecture][0])
    # Any OS ABI; executables and position-independent ones alike.
    mask = b"\xff" * 7 + b"\0" * 9 + b"\xfe\xff\xff\xff"
    rule = f"|qemu-{architecture}|M||{escaped(magic)}|{escaped(mask)}|{qemu}|F"
    return ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", PRIVATE_BINFMT, rule]


def launcher(platform: str) -> list[str]:
    """The words to put before a command so that it can run the platform's programs."""
    architecture = platform.removeprefix("linux-")
    if platform == tools.NATIVE or can_run(architecture, []):
        return []
    name = "x86_64" if architecture == "64" else architecture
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


def environment(plan: Plan) -> dict[str, str]:
    """The tests have no compiler, so the target's glibc has to come from outside."""
    if not plan.is_cross:
        return {}
    glibc = plan.variant["c_stdlib_version"]
    prefix = tools.environment("sysroot", [f"sysroot_{plan.platform}={glibc}"], plan.channels)
    return {"QEMU_LD_PREFIX": str(next(prefix.glob("*/sysroot"))), "CONDA_OVERRIDE_GLIBC": glibc}
