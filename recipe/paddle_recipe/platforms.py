"""The one table of platforms, with the name that each tool has for them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Platform:
    subdir: str
    # As uname, wheel tags and qemu spell it.
    machine: str
    debian: str
    elf_name: str
    elf_number: int
    # Machine code for exit(0). It shows whether this machine can run the platform's programs.
    exit_code: bytes

    @property
    def config(self) -> str:
        """The start of the names in .ci_support/."""
        return self.subdir.replace("-", "_")


X86_64 = Platform(
    "linux-64",
    "x86_64",
    "amd64",
    "EM_X86_64",
    62,
    bytes.fromhex("31ff b83c000000 0f05"),
)
AARCH64 = Platform(
    "linux-aarch64",
    "aarch64",
    "arm64",
    "EM_AARCH64",
    183,
    bytes.fromhex("000080d2 a80b80d2 010000d4"),
)
RISCV64 = Platform(
    "linux-riscv64",
    "riscv64",
    "riscv64",
    "EM_RISCV",
    243,
    bytes.fromhex("13050000 9308d005 73000000"),
)
BY_SUBDIR = {platform.subdir: platform for platform in (X86_64, AARCH64, RISCV64)}
BY_MACHINE = {platform.machine: platform for platform in BY_SUBDIR.values()}
