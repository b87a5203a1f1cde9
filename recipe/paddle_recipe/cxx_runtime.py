"""Keep a wheel's own copy of std::filesystem apart from the environment's libstdc++.

The compilers of manylinux link that part statically, and libpaddle exports it. The aarch64 copy
has an older layout of `path`, so the process crashes once the loader mixes the two.
"""

import struct
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

NAMESPACE = b"St10filesystem"
SYMBOL = struct.Struct("<IBBH16x")
VISIBILITY_OFFSET = 5
STV_PROTECTED = 3


def protect(library: Path) -> None:
    """A library always uses its own definition of a protected symbol."""
    with library.open("r+b") as stream:
        file: Any = ELFFile(stream)  # type: ignore[no-untyped-call]
        for table in list(file.iter_sections("SHT_DYNSYM")):
            names, symbols = table.stringtable.data(), bytearray(table.data())
            for index, (name, _, other, section) in enumerate(SYMBOL.iter_unpack(bytes(symbols))):
                if section and NAMESPACE in names[name : names.index(0, name)]:
                    symbols[index * SYMBOL.size + VISIBILITY_OFFSET] = other | STV_PROTECTED
            stream.seek(table["sh_offset"])
            stream.write(symbols)
