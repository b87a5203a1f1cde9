"""Collect sources in a folder, and say what is missing and why."""

from collections.abc import Sequence
from pathlib import Path

from ..toolbox.messages import Failure, say
from ..toolbox.processes import in_parallel
from . import commits
from .catalog import Source
from .downloads import check_hash, fetch
from .faults import Absent, Fault, Unreachable, WrongHash

BUILD_CURE = "Run `python -m paddle_feedstock fetch DIR` where there is access; pass --sources DIR."
FETCH_CURE = "Run this again where there is access, or name a mirror with --mirror URL."


def obtain(source: Source, folder: Path, mirror: str | None, offline: bool) -> None:
    if commits.has_commit_only(source, folder):
        commits.check(source, commits.pack_of(source, folder))
    elif offline:
        if not (folder / source.name).is_file():
            raise Failure(f"is not in {folder}")
        check_hash(folder / source.name, source)
    else:
        try:
            fetch(source, folder, mirror)
        except Failure as error:
            # A mirror lacks the archive if `fetch` had to take the commit instead.
            may_have_changed = isinstance(error, (WrongHash, Absent) if mirror else WrongHash)
            if not (may_have_changed and commits.fetch(source, folder, mirror)):
                raise


def collect(
    sources: Sequence[Source],
    folder: Path,
    mirror: str | None,
    offline: bool,
    cure: str = BUILD_CURE,
) -> list[str]:
    """Return one problem for each distinct reason that sources are not in the folder."""

    def reason(source: Source) -> tuple[str, str] | None:
        try:
            obtain(source, folder, mirror, offline)
        except Failure as error:
            return str(error), cure_of(error, cure)
        return None

    failed: dict[tuple[str, str], list[str]] = {}
    for source, why in zip(sources, in_parallel(reason, sources), strict=True):
        if why:
            failed.setdefault(why, []).append(source.name)
    return [describe(why, names, remedy) for (why, remedy), names in failed.items()]


def cure_of(error: Failure, without_access: str = BUILD_CURE) -> str:
    if isinstance(error, Fault) and not isinstance(error, Unreachable):
        return error.cure
    return without_access


def describe(reason: str, names: list[str], cure: str = BUILD_CURE) -> str:
    return "\n".join([f"A source {reason}:", *(f"  {name}" for name in names), cure])


def fetch_all(wanted: Sequence[Source], folder: Path, mirror: str | None) -> None:
    say(f"Collecting {len(wanted)} sources in {folder}")
    if problems := collect(wanted, folder, mirror, offline=False, cure=FETCH_CURE):
        raise Failure("\n".join(["some sources are missing. The others are kept.", *problems]))
    say("Build with --sources and this folder, or the URL that serves it.")
