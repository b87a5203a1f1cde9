"""Open a model's files and buffers, and make files in memory for Paddle to read."""

import ctypes
import io
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

MFD_CLOEXEC = 1

# A file, or the content of a buffer.
Source = Path | bytes
Writer = Callable[[IO[bytes]], object]


@contextmanager
def reading(source: Source, role: str) -> Iterator[IO[bytes]]:
    """A ValueError in the block is given the name of the source, and the cure."""
    name = f"{role} file {source}" if isinstance(source, Path) else f"{role} buffer"
    try:
        if isinstance(source, Path) and not stat.S_ISREG(source.stat().st_mode):
            raise ValueError("it is a folder or a device, and not a file")
        with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
            yield file
    except OSError as error:
        # Paddle raises this type for a file that it cannot open.
        raise RuntimeError(f"Cannot open the {name}: {error.strerror}.") from None
    except ValueError as error:
        cure = "Check that it is the right one, or download or export the model again."
        raise ValueError(f"Cannot load the {name}: {error}. {cure}") from None


@contextmanager
def naming_errors(program: Source) -> Iterator[None]:
    """Paddle's own errors name no file, or the one in memory that it was given."""
    start = f"Paddle cannot load the model {program if isinstance(program, Path) else 'buffer'}"
    try:
        yield
    except UnicodeDecodeError as error:
        # Paddle's message quotes damaged text.
        raise ValueError(f"{start}: {error.object.decode(errors='replace')}") from None
    except (ValueError, RuntimeError, LookupError, MemoryError) as error:
        error.args = (f"{start}: {error}",)
        raise


@contextmanager
def memory_file(write: Writer) -> Iterator[str]:
    """The path of a file that never reaches a disk: a model may be one that is stored encrypted."""
    # conda's Python is built for an old glibc, so it lacks os.memfd_create.
    descriptor = ctypes.CDLL(None, use_errno=True).memfd_create(b"paddle-model", MFD_CLOEXEC)
    if descriptor < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"Cannot make a file in memory for a model: {os.strerror(number)}")
    with os.fdopen(descriptor, "wb") as file:
        write(file)
        file.flush()
        yield f"/proc/self/fd/{descriptor}"


def writer_of(content: bytes) -> Writer:
    return lambda file: file.write(content)


def raw(getter: Callable[[], str]) -> bytes:
    """Config returns its buffers as text, so a binary one arrives inside the decoding error."""
    try:
        return getter().encode()
    except UnicodeDecodeError as error:
        return bytes(error.object)
