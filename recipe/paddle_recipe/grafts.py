"""Undo auditwheel's repair, which copies libraries into a wheel under names with a hash."""

import re
import shutil
import subprocess
from pathlib import Path

from . import audit, elf

FOLDER = "paddlepaddle.libs"


def original_soname(name: str) -> str:
    """libgomp-a34b3233.so.1.0.0 was libgomp.so.1. A name without a hash is returned as it is."""
    if re.match(r"libopenblas.*-[0-9a-f]{8}\.", name):
        # OpenBLAS's file is named after its release, and not after its soname.
        return "libopenblas.so.0"
    return re.sub(r"(?:-[0-9a-f]{8})+(\.so(?:\.\d+)?)[.\d]*$", r"\1", name)


def is_replaced(name: str) -> bool:
    """Whether the package leaves this library out, in favour of the environment's."""
    soname = original_soname(name)
    return bool(audit.BUNDLED_RUNTIME.match(soname)) or soname in audit.ENVIRONMENT_LIBRARIES


def remove(site: Path) -> None:
    """Link to the environment's libraries again. Any other copy joins Paddle's own libraries."""
    copies = list((site / FOLDER).glob("*"))
    if not copies:
        return
    for copy in copies:
        if not is_replaced(copy.name):
            copy.rename(site / "paddle/libs" / copy.name)
    shutil.rmtree(site / FOLDER)
    for path in elf.libraries_in(site / "paddle"):
        for name in elf.read(path, symbols=False).needed:
            if is_replaced(name) and (soname := original_soname(name)) != name:
                subprocess.run(["patchelf", "--replace-needed", name, soname, path], check=True)
