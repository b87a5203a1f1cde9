"""Find a place for Paddle's caches when the user's own cannot be written."""

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

# Each private folder that this process has named, and the one that now serves in its place.
handed_out: dict[Path, Path] = {}


def can_write(folder: str) -> bool:
    """Whether the folder takes new files, or could be made."""
    path = Path(folder).absolute()
    nearest = next(parent for parent in (path, *path.parents) if os.path.lexists(parent))
    # Only trying tells: os.access allows root to write in places such as /proc.
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError:
        return False
    return True


def claim(folder: Path) -> bool:
    """Make the folder if it is missing, and say whether it is this user's alone."""
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    status = folder.lstat()
    is_own = status.st_uid == os.getuid() and stat.S_ISDIR(status.st_mode)
    return is_own and not status.st_mode & 0o077


def private_temporary_folder() -> Path:
    """Checked at each use, because Paddle runs code from its caches.

    Cleaners of temporary files remove the folder, and anyone can then take its name.
    """
    usual = Path(tempfile.gettempdir(), f"paddle-cache-{os.getuid()}")
    folder = handed_out.setdefault(usual, usual)
    if not claim(folder):
        folder = Path(tempfile.mkdtemp(prefix=f"{usual.name}-"))
        handed_out[usual] = handed_out[folder] = folder
    return folder


def checked_again(folder: str) -> str:
    """Paddle keeps some paths from the time of import. Those in a private folder may be stale."""
    for earlier in handed_out:
        if Path(folder).is_relative_to(earlier):
            return str(private_temporary_folder() / Path(folder).relative_to(earlier))
    return folder


def writable(folder: str) -> str:
    """The folder, or a stand-in for it among the temporary files."""
    folder = checked_again(folder)
    if can_write(folder):
        return folder
    try:
        return str(private_temporary_folder().joinpath(*Path(folder).absolute().parts[1:]))
    except OSError:
        # Nothing can be written. Only the code that tries should fail.
        return folder


def holding(folder: str, name: str) -> str:
    """Like `writable`, but a read-only folder will do if it already has `name`."""
    folder = checked_again(folder)
    return folder if os.access(Path(folder, name), os.R_OK) else writable(folder)


def filled_or_writable(folder: str) -> str:
    """Like `writable`, but a read-only folder will do if it has anything at all."""
    with suppress(OSError):
        if any(Path(folder).iterdir()):
            return folder
    return writable(folder)
