"""The symbols that the host environment's Python gives to extension modules."""

import json
import re
from pathlib import Path

from . import elf, platforms

SYMBOL = re.compile(r"_?Py\w*")


def exported_symbols(prefix: Path, platform: platforms.Platform) -> frozenset[str] | None:
    """None if no copy of the interpreter can be found."""
    # cross-python replaces the prefix's interpreter, but the package cache still has it.
    records = [json.loads(path.read_bytes()) for path in prefix.glob("conda-meta/python-3*.json")]
    roots = [prefix, *(Path(record.get("extracted_package_dir", prefix)) for record in records)]
    for root in roots:
        for path in (*root.glob("bin/python3.*"), *root.glob("lib/libpython3.*.so*")):
            if path.is_file() and elf.is_elf(path):
                binary = elf.read(path)
                if binary.machine == platform.elf_name and "Py_Initialize" in binary.defined:
                    return frozenset(filter(SYMBOL.fullmatch, binary.defined))
    return None


def named_in_headers(include: Path) -> set[str]:
    texts = (path.read_text(encoding="utf-8", errors="replace") for path in include.rglob("*.h"))
    return {name for text in texts for name in re.findall(rf"\b{SYMBOL.pattern}", text)}
