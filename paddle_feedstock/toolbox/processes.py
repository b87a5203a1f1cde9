"""Run other programs, and run functions side by side."""

import os
import subprocess
from collections.abc import Callable, Collection, Mapping, Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import TypeVar

from .messages import Failure

Command = Sequence[str | Path]
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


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


def resident_memory(session: int) -> int:
    """The bytes of memory that the processes of a session hold."""
    pages = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = stat.read_bytes().rpartition(b")")[2].split()
        except OSError:
            continue
        pages += int(fields[21]) if fields and int(fields[3]) == session else 0
    return pages * os.sysconf("SC_PAGE_SIZE")
