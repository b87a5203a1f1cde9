"""What the gate and the audit need to know about an ELF file."""

import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from elftools.elf.elffile import ELFFile

MAGIC = b"\x7fELF"
RISCV_FLOAT_ABIS = {0: "lp64", 2: "lp64f", 4: "lp64d", 6: "lp64q"}
STB_GLOBAL = 1
STV_DEFAULT = 0
PF_X = 1


@dataclass
class Elf:
    machine: str
    float_abi: str | None
    executable_stack: bool
    needed: list[str]
    rpaths: list[str]
    versions_needed: set[str]
    defined: set[str]
    # An undefined symbol with a version was found in a needed library at link time.
    undefined_unversioned: set[str]
    # Strong definitions whose uses, even this file's own, go to a library that loaded earlier.
    interposable: set[str] = field(default_factory=set)


def is_elf(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4) == MAGIC


def libraries_in(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.rglob("*.so*")) if path.is_file() and is_elf(path)]


def read(path: Path, symbols: bool = True) -> Elf:
    with path.open("rb") as stream:
        return parse(stream, symbols)


def parse(stream: IO[bytes], symbols: bool = True) -> Elf:
    """Reading the symbols takes most of the time, so it can be left out."""
    file: Any = ELFFile(stream)  # type: ignore[no-untyped-call]
    machine = str(file["e_machine"])
    sections = {section["sh_type"]: section for section in file.iter_sections()}
    tags = list(sections["SHT_DYNAMIC"].iter_tags()) if "SHT_DYNAMIC" in sections else []
    paths = [getattr(tag, "rpath", "") or getattr(tag, "runpath", "") for tag in tags]
    needs = sections["SHT_GNU_verneed"].iter_versions() if "SHT_GNU_verneed" in sections else []
    stacks = [segment["p_flags"] for segment in file.iter_segments("PT_GNU_STACK")]
    if "SHT_DYNAMIC" not in sections and any(file.iter_segments("PT_DYNAMIC")):
        raise ValueError("it has no section table, so its symbols cannot be read")
    defined, undefined = dynamic_symbols(sections if symbols else {})
    # Only x86-64 makes the stack executable for a file that has no GNU_STACK header.
    by_default = machine == "EM_X86_64" and file["e_type"] != "ET_REL"
    return Elf(
        machine=machine,
        float_abi=RISCV_FLOAT_ABIS[file["e_flags"] & 6] if machine == "EM_RISCV" else None,
        executable_stack=bool(stacks[0] & PF_X) if stacks else by_default,
        needed=[tag.needed for tag in tags if tag["d_tag"] == "DT_NEEDED"],
        rpaths=[entry for joined in paths if joined for entry in joined.split(":")],
        versions_needed={version.name for _, versions in needs for version in versions},
        defined=defined,
        undefined_unversioned=undefined,
        interposable=interposable_symbols(sections if symbols else {}),
    )


def dynamic_symbols(sections: dict[str, Any]) -> tuple[set[str], set[str]]:
    """Unpack the table directly: pyelftools is ten times slower, and Paddle's are huge."""
    defined: set[str] = set()
    undefined: set[str] = set()
    table = sections.get("SHT_DYNSYM")
    if table is None or table.elffile.elfclass != 64:
        return defined, undefined
    names = table.stringtable.data()
    versions = sections["SHT_GNU_versym"].data() if "SHT_GNU_versym" in sections else b""
    for index, (offset, info, section) in enumerate(struct.iter_unpack("<IBxH16x", table.data())):
        name = names[offset : names.index(0, offset)].decode(errors="replace")
        version = int.from_bytes(versions[2 * index : 2 * index + 2], "little")
        if section:
            defined.add(name)
        elif info >> 4 == STB_GLOBAL and version < 2:
            undefined.add(name)
    return defined, undefined


def interposable_symbols(sections: dict[str, Any]) -> set[str]:
    table = sections.get("SHT_DYNSYM")
    if table is None or table.elffile.elfclass != 64:
        return set()
    names = table.stringtable.data()
    return {
        names[offset : names.index(0, offset)].decode(errors="replace")
        for offset, info, other, section in struct.iter_unpack("<IBBH16x", table.data())
        if section and info >> 4 == STB_GLOBAL and other & 3 == STV_DEFAULT
    }
