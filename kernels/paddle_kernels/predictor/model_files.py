"""Read the model that a predictor's configuration names, and hold files for it in memory."""

import codecs
import ctypes
import os
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

MFD_CLOEXEC = 1


class MemoryFile:
    """A file that never reaches a disk: a buffer often holds a model that is stored encrypted."""

    def __init__(self, content: bytes = b"") -> None:
        # conda's Python is built for an old glibc, so it lacks os.memfd_create.
        descriptor = ctypes.CDLL(None, use_errno=True).memfd_create(b"paddle-model", MFD_CLOEXEC)
        if descriptor < 0:
            raise OSError(ctypes.get_errno(), "cannot make a file in memory")
        weakref.finalize(self, os.close, descriptor)
        self.path = Path(f"/proc/self/fd/{descriptor}")
        self.path.write_bytes(content)


def raw(getter: Callable[[], str]) -> bytes:
    """Config returns its buffers as text, so a binary one arrives inside the decoding error."""
    try:
        return getter().encode()
    except UnicodeDecodeError as error:
        return bytes(error.object)


def read_program(config: Any) -> bytes:
    if config.model_from_memory():
        return raw(config.prog_file)
    folder = Path(os.fsdecode(raw(config.model_dir)))
    candidates = (
        Path(os.fsdecode(raw(config.prog_file))),
        folder / "__model__.json",
        folder / "__model__",
    )
    for path in candidates:
        # Paddle has its own message for a file that it cannot read.
        if os.access(path, os.R_OK) and path.is_file():
            return path.read_bytes()
    return b""


def parameters_of(config: Any) -> bytes | Path:
    given = raw(config.params_file)
    return given if config.model_from_memory() else Path(os.fsdecode(given))


def is_json(program: bytes) -> bool:
    return program.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{")
