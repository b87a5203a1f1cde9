"""The output folder as a conda channel, which only ever holds whole, tested packages."""

import asyncio
import os
import zipfile
from pathlib import Path

from rattler.index import index_fs

from . import tools
from .plan import STATE
from .system import Failure, emptied, locked, run, say

REHEARSAL_MARK = "rehearsal"


def index(folder: Path) -> None:
    asyncio.run(index_fs(folder, write_zst=False, write_shards=False, force=True))


def publish(package: Path, output: Path) -> Path:
    """Index a copy of the channel made of links, then rename the results into place."""
    if REHEARSAL_MARK in package.name:
        raise Failure(f"{package.name} is not Paddle, and never goes into a channel.")
    subdir = package.parent.name
    package.chmod(0o644)
    with package.open("rb") as stream:
        os.fsync(stream.fileno())
    with locked(output / STATE / "channel.lock"):
        staging = emptied(output / STATE / "channel")
        (staging / subdir).mkdir()
        others = [path for path in output.glob(f"{subdir}/*.conda") if path.name != package.name]
        for path in (*others, package):
            if zipfile.is_zipfile(path):
                os.link(path, staging / subdir / path.name)
            else:
                say(f"warning: {path} is damaged, and is left out of the index. Delete it.")
        index(staging)
        names = [f"{subdir}/{package.name}", f"{subdir}/repodata.json"]
        if not (output / "noarch/repodata.json").exists():
            names.insert(0, "noarch/repodata.json")
        for name in names:
            (output / name).parent.mkdir(exist_ok=True)
            (staging / name).replace(output / name)
        emptied(staging)
    package.unlink()
    return output / subdir / package.name


def upload(output: Path, owner: str) -> None:
    """rattler-build reads the token from the environment, so no command line shows it."""
    token = os.environ.get("ANACONDA_API_KEY")
    if not token:
        say("ANACONDA_API_KEY is not set, so nothing is uploaded.")
        return
    packages = sorted(output.glob("linux-*/*.conda"))
    if not packages:
        raise Failure(f"{output} holds no package. Build one, or name another --output-dir.")
    program = tools.program("build", "rattler-build")
    for package in packages:
        try:
            run([program, "upload", "anaconda", "--log-style=plain", f"--owner={owner}", package])
            say(f"Uploaded {package.name} to {owner}")
        except Failure as error:
            # Every push to main builds again, whether or not the build number has changed.
            if "already exists" not in str(error):
                reason = str(error).replace(token, "***")
                raise Failure(f"{reason}\nCheck the token and the owner.") from None
            say(f"{owner} has {package.name} already. Raise the build number to replace it.")
