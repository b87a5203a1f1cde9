"""Errors, subprocesses, locks and the cache."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import TypeVar

Command = Sequence[str | Path]
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Failure(Exception):
    """A check or a build failed. The message names the cause and the cure."""

    status = 1


class UsageError(Failure):
    status = 2


def explain(error: Failure | OSError | KeyboardInterrupt) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "interrupted. The same command resumes."
    # Any tool or library can be the one that meets it.
    if re.search("No space left|quota exceeded", str(error)):
        return f"{error}\nThe disk is full. Free space and run the same command again."
    if isinstance(error, OSError):
        return f"{error}. Correct that and run the same command again."
    return str(error)


def say(message: str) -> None:
    # One write, so that lines from several threads do not mix.
    print(f"{message}\n", end="", flush=True)


def run(command: Command, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """Return the command's output, or fail with the end of it. `env` adds to this process's."""
    result = subprocess.run(
        command,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if result.returncode:
        tail = "\n".join((result.stdout + result.stderr).strip().splitlines()[-30:])
        raise Failure(f"{Path(command[0]).name} exited with status {result.returncode}:\n{tail}")
    return result.stdout


def in_parallel(
    function: Callable[[Item], Outcome], items: Collection[Item], threads: int | None = None
) -> list[Outcome]:
    """Unlike an executor's threads, these do not make Ctrl-C wait for a download."""
    with ThreadPool(threads or len(items) or 1) as pool:
        return pool.map(function, items, chunksize=1)


def on_all_cores(function: Callable[[Item], Outcome], items: Collection[Item]) -> list[Outcome]:
    return in_parallel(function, items, len(os.sched_getaffinity(0)))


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


def cache() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("PADDLE_FEEDSTOCK_CACHE") or home / "paddle-feedstock").resolve()


def once(name: str, inputs: object, fill: Callable[[Path], object]) -> Path:
    """Return the cached folder for these inputs. One left unfinished is made again."""
    key = f"{name}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:10]}"
    folder = cache() / key
    complete = folder / ".complete"
    if not complete.exists():
        with locked(cache() / "locks" / key):
            if not complete.exists():
                fill(emptied(folder))
                complete.touch()
    return folder


def emptied(folder: Path) -> Path:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    return folder
