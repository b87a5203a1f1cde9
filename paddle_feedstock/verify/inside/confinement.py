"""Keep an example from the network, from other programs such as pip, and from the user's files.

An audit hook needs no privilege and works under an emulator. It stops what upstream's examples do
through Python. It is no defence against code that is written to escape.
"""

import os
import socket
import sys
import tempfile
from pathlib import Path
from typing import Any

LOOK_UPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
PROGRAM_STARTS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn")
WRITING = os.O_WRONLY | os.O_RDWR


def confine_to(folder: Path) -> None:
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(folder)

    def is_outside(file: str | bytes | int) -> bool:
        if isinstance(file, int):
            return False
        path = Path(os.fsdecode(file)).resolve()
        return not (path.is_relative_to(folder) or path.is_relative_to("/dev"))

    def check(event: str, arguments: tuple[Any, ...]) -> None:
        if event in LOOK_UPS or (event == "socket.__new__" and arguments[1] != socket.AF_UNIX):
            raise PermissionError("an example may not use the network")
        if event in PROGRAM_STARTS:
            raise PermissionError("an example may not start a program")
        if event == "open" and arguments[2] & WRITING and is_outside(arguments[0]):
            raise PermissionError("an example may write only in its own folder")

    sys.addaudithook(check)
