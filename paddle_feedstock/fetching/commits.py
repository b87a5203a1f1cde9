"""Take a source from git when its host's archive no longer has the recipe's hash.

GitLab makes archives on demand, and has changed their bytes before:
https://github.com/microsoft/vcpkg/issues/30481. The commit in the archive's URL is a checksum of
the same files, and git verifies it. The commit is stored as a pack, in the archive's place.
"""

import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ..toolbox.messages import Failure, say
from ..toolbox.processes import run
from ..toolbox.storage import emptied, place, scratch_folder, sha256
from . import downloads
from .catalog import Source

ARCHIVE = re.compile(r"(?P<repository>.+?)(/-)?/archive/(?P<commit>[0-9a-f]{40})\.tar\.gz")


def pack_of(source: Source, folder: Path) -> Path:
    return folder / f"{source.name}.pack"


def has_commit_only(source: Source, folder: Path) -> bool:
    """Whether the folder has the commit, and no archive with the right hash."""
    archive = folder / source.name
    has_pack = bool(ARCHIVE.fullmatch(source.url or "")) and pack_of(source, folder).is_file()
    return has_pack and not (archive.is_file() and sha256(archive) == source.sha256)


def new_repository(folder: Path) -> list[str | Path]:
    if not shutil.which("git"):
        raise Failure("has changed its sha256, and only git can check it now. Install git")
    run(["git", "init", "--quiet", "--bare", folder])
    # The user's settings must not change the files' line ends.
    return ["git", "--git-dir", folder, "-c", "core.autocrlf=false"]


def write_archive(source: Source, pack: Path, target: Path) -> None:
    """git names each object by its hash, so a pack with any other content lacks the commit."""
    commit = Path(source.name).name.removesuffix(".tar.gz")
    with scratch_folder() as scratch, pack.open("rb") as stream:
        git = new_repository(scratch)
        subprocess.run([*git, "index-pack", "--stdin"], stdin=stream, capture_output=True)
        try:
            run([*git, "archive", "--prefix=source/", "--output", target, f"{commit}^{{commit}}"])
        except Failure:
            raise Failure(f"has a damaged {pack.name}. Delete that file") from None


def check(source: Source, pack: Path) -> None:
    with scratch_folder() as scratch:
        write_archive(source, pack, scratch / "trial.tar")


def fetch(source: Source, folder: Path, mirror: str | None) -> bool:
    """Store the commit that the source's URL names. Return whether that was possible."""
    if not (parts := ARCHIVE.fullmatch(source.url or "")):
        return False
    with scratch_folder() as scratch:
        git = None if mirror else new_repository(scratch)
        try:
            if git:
                # With this limit, git leaves what it receives as one pack.
                shallow = [*git, "-c", "fetch.unpackLimit=1", "fetch", "--depth=1"]
                run(
                    [*shallow, parts["repository"], parts["commit"]],
                    env={"GIT_TERMINAL_PROMPT": "0"},
                )
            else:
                url = downloads.mirrored(f"{source.name}.pack", str(mirror))
                downloads.download(url, scratch / "mirrored.pack")
            (pack,) = scratch.rglob("*.pack")
            check(source, pack)
        except Failure:
            return False
        place(pack, pack_of(source, folder))
    say(f"warning: {source.name} has changed its bytes. git has verified its commit instead.")
    return True


def substitute(sources: Sequence[Source], folder: Path, recipe_copy: Path, archives: Path) -> None:
    """In a copy of the recipe, replace each stored commit's source with an archive of it."""
    for number, source in enumerate(sources):
        if source.url and has_commit_only(source, folder):
            archive = emptied(archives / str(number)) / "source.tar.gz"
            write_archive(source, pack_of(source, folder), archive)
            text = recipe_copy.read_text(encoding="utf-8").replace(source.url, archive.as_uri())
            recipe_copy.write_text(text.replace(source.sha256, sha256(archive)), encoding="utf-8")
