"""Gives a model's parameters as views of their file, which is mapped and not read."""

import ctypes
import io
import mmap
import os
import struct
import weakref
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from ...parameter_files import records_by_name
from .graph import Variable

# One float32 zero of the shape [1].
PLACEHOLDER_RECORD = struct.pack("<IQIi4Bf", 0, 0, 0, 4, 0x08, 5, 0x10, 1, 0)
PIECE_BYTES = 2 << 20

libc = ctypes.CDLL(None, use_errno=True)
libc.mmap.restype = ctypes.c_ssize_t
libc.mmap.argtypes = ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long
libc.munmap.argtypes = ctypes.c_void_p, ctypes.c_size_t
libc.madvise.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int


class Mismatch(Exception):
    """The parameters are not in one file, or not as the model declares them."""


def mapped(file: IO[bytes], size: int) -> Any:
    """Unlike Python's mmap, this keeps no descriptor open. It lasts as long as any view of it."""
    address = libc.mmap(None, size, mmap.PROT_READ, mmap.MAP_PRIVATE, file.fileno(), 0)
    if address == -1:
        raise OSError(ctypes.get_errno(), "cannot map the file of parameters")
    memory = (ctypes.c_char * size).from_address(address)
    unmapping: Any = weakref.finalize(memory, libc.munmap, address, size)
    unmapping.atexit = False
    return memoryview(memory).toreadonly()


class Parameters:
    def __init__(self, source: bytes | Path, variables: dict[str, Variable]) -> None:
        self.path = source.absolute() if isinstance(source, Path) and variables else None
        buffer = source if isinstance(source, bytes) else b""
        try:
            with self.path.open("rb") if self.path else io.BytesIO(buffer) as file:
                self.records = records_by_name(file, variables)
                self.status = os.fstat(file.fileno()) if self.path else None
                data = mapped(file, self.status.st_size) if self.status else buffer
        except (OSError, ValueError) as error:
            raise Mismatch(error) from error
        self.bytes = np.frombuffer(data, "uint8")
        for name, record in self.records.items():
            if record.shape != variables[name].shape:
                raise Mismatch(f"{name} is not as the model declares it")

    def array(self, name: str, dtype: str) -> Any:
        """None unless the parameter is a plain tensor of this type."""
        record = self.records[name]
        if record.has_lod or record.dtype != dtype or not hasattr(np, dtype):
            return None
        return self.bytes[record.values : record.end].view(dtype).reshape(record.shape)

    def is_mapped(self, address: int) -> bool:
        return bool(self.path) and 0 <= address - self.bytes.ctypes.data < self.bytes.size

    def release(self) -> None:
        """Take the pages that have been read out of the process. They can be read again."""
        if self.path:
            libc.madvise(self.bytes.ctypes.data, self.bytes.size, mmap.MADV_DONTNEED)

    def identity(self) -> dict[str, Any] | None:
        """What src/engine/subgraph.cc needs to make the check of `require_unchanged`."""
        if not (self.path and self.status):
            return None
        inode = ctypes.c_int64(self.status.st_ino).value
        return {"path": bytes(self.path), "inode": inode, "changed": self.status.st_mtime_ns}

    def require_unchanged(self) -> None:
        """The mapping survives deleting or replacing the file, but not writing into it."""
        with suppress(FileNotFoundError):
            then, now = self.status, self.path and self.path.stat()
            if then and now and os.path.samestat(then, now) and then.st_mtime_ns != now.st_mtime_ns:
                raise RuntimeError(
                    f"{self.path} has been overwritten since this predictor was made, and is "
                    "needed again. Make a new predictor."
                )

    def write(self, file: IO[bytes], names: Iterable[str]) -> None:
        for record in (self.records[name] for name in sorted(names)):
            self.require_unchanged()
            for start in range(record.start, record.end, PIECE_BYTES):
                file.write(self.bytes[start : min(start + PIECE_BYTES, record.end)])
                self.release()
