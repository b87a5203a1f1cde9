"""The cache, and the locks and checksums that keep files whole."""

import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .messages import Failure, say

CACHE_CURE = "Set PADDLE_FEEDSTOCK_CACHE to a folder that you can write to."


def sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        while block := stream.read(2**20):
            digest.update(block)
    return digest.hexdigest()


@contextmanager
def locked(path: Path) -> Iterator[int]:
    """Hold a lock that the kernel releases however its holders end."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as stream:
        try:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"Waiting for another run, which holds {path}")
            fcntl.flock(stream, fcntl.LOCK_EX)
        yield stream.fileno()


def is_locked(path: Path) -> bool:
    with path.open("rb") as stream:
        try:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


@contextmanager
def in_use(path: Path) -> Iterator[None]:
    """Mark a file that this run reads, so that `is_locked` is true of it."""
    with path.open("rb") as stream:
        fcntl.flock(stream, fcntl.LOCK_SH)
        yield


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write, which then takes the target's place at once, readable by all."""
    draft = target.with_name(f".{target.name}.partial")
    draft.unlink(missing_ok=True)
    try:
        yield draft
        draft.chmod(0o644)
        with draft.open("rb") as stream:
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def place(source: Path, target: Path) -> Path:
    """Put the source's content at the target: as a hard link, or as a copy across file systems."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target) as draft:
        try:
            os.link(source, draft)
        except OSError:
            shutil.copyfile(source, draft)
    return target


def cache() -> Path:
    if chosen := os.environ.get("PADDLE_FEEDSTOCK_CACHE"):
        return Path(chosen).resolve()
    try:
        parent = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    except RuntimeError:
        raise Failure(f"this user has no home folder to keep the cache in. {CACHE_CURE}") from None
    return (parent / "paddle-feedstock").resolve()


def writable_cache() -> Path:
    if not can_write_in(cache()):
        raise Failure(f"the cache, {cache()}, cannot be written. {CACHE_CURE}")
    cache().mkdir(parents=True, exist_ok=True)
    return cache()


def once(name: str, inputs: object, fill: Callable[[Path], object]) -> Path:
    """Return the cached folder for these inputs. One left unfinished is made again."""
    key = f"{name}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:10]}"
    folder = cache() / key
    complete = folder / ".complete"
    if not os.access(complete, os.F_OK):
        with locked(writable_cache() / "locks" / key):
            if not complete.exists():
                fill(emptied(folder))
                complete.touch()
    return folder


def emptied(folder: Path) -> Path:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    return folder


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder in the cache. /tmp is often too small for Paddle's files."""
    with tempfile.TemporaryDirectory(dir=writable_cache(), prefix="scratch-") as name:
        yield Path(name)


def nearest_existing(path: Path) -> Path:
    """Return the path or its nearest parent that exists, even as a file or a broken link."""
    return next(folder for folder in (path, *path.parents) if os.path.lexists(folder))


def can_write_in(folder: Path) -> bool:
    """Whether the folder takes new files, or can be made."""
    nearest = nearest_existing(folder)
    return os.access(nearest, os.W_OK | os.X_OK) and nearest.is_dir()


def forbids_programs(folder: Path) -> bool:
    """Whether the folder is, or would be, on a file system that is mounted noexec."""
    return bool(os.statvfs(nearest_existing(folder)).f_flag & os.ST_NOEXEC)
