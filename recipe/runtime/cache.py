"""Find a place for Paddle's caches when the user's own cannot be written."""

import functools
import os
import stat
import tempfile
from pathlib import Path


def can_write(folder: str) -> bool:
    """Whether the folder takes new files, or could be made."""
    path = Path(folder).absolute()
    nearest = next(parent for parent in (path, *path.parents) if os.path.lexists(parent))
    return os.access(nearest, os.W_OK | os.X_OK) and nearest.is_dir()


@functools.cache
def private_temporary_folder() -> Path:
    folder = Path(tempfile.gettempdir(), f"paddle-cache-{os.getuid()}")
    if not os.path.lexists(folder):
        folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    # Paddle runs code from its caches, and anyone could have taken this name first.
    if status.st_uid == os.getuid() and stat.S_ISDIR(status.st_mode) and not status.st_mode & 0o077:
        return folder
    return Path(tempfile.mkdtemp(prefix=f"{folder.name}-"))


def writable(folder: str) -> str:
    """The folder, or a stand-in for it among the temporary files."""
    if can_write(folder):
        return folder
    try:
        return str(private_temporary_folder().joinpath(*Path(folder).absolute().parts[1:]))
    except OSError:
        # Nothing can be written. Only the code that tries should fail.
        return folder


def holding(folder: str, name: str) -> str:
    """Like `writable`, but a read-only folder will do if it already has `name`."""
    return folder if os.access(Path(folder, name), os.R_OK) else writable(folder)


def filled_or_writable(folder: str) -> str:
    """Like `writable`, but a read-only folder will do if it has anything at all."""
    try:
        if any(Path(folder).iterdir()):
            return folder
    except OSError:
        pass
    return writable(folder)
