"""The output folder as a conda channel, which only ever holds whole, tested packages."""

import asyncio
import json
import os
import shutil
import zipfile
from pathlib import Path
from typing import Any

from rattler import IndexJson, RepoDataRecord

from ..fetching import tools
from ..planning import configs
from ..planning.plan import STATE
from ..toolbox.messages import Failure, say
from ..toolbox.processes import run
from ..toolbox.storage import emptied, locked, scratch_folder

REHEARSAL_MARK = "rehearsal"


def record_of(package: Path) -> dict[str, Any]:
    record = json.loads(asyncio.run(RepoDataRecord.from_package_archive(package)).to_json())
    return {key: value for key, value in record.items() if key not in ("fn", "url", "channel")}


def index(folder: Path) -> None:
    """rattler's own indexer takes from 20 seconds to minutes on each package of Paddle's size."""
    (folder / "noarch").mkdir(exist_ok=True)
    for subdir in (folder / "noarch", *folder.glob("linux-*")):
        records = {package.name: record_of(package) for package in sorted(subdir.glob("*.conda"))}
        repodata = {"info": {"subdir": subdir.name}, "packages": {}, "packages.conda": records}
        (subdir / "repodata.json").write_text(json.dumps({**repodata, "repodata_version": 1}))


def create(folder: Path) -> None:
    """Other users and web servers read a channel, whatever the umask of its builder."""
    if not folder.exists():
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o755)


def identity(package: Path) -> IndexJson:
    if not (package.suffix == ".conda" and zipfile.is_zipfile(package)):
        raise Failure(f"{package} is not a whole .conda file. Name one, or copy it again.")
    try:
        return IndexJson.from_package_archive(package)
    # py-rattler's errors have no common base.
    except Exception as error:
        raise Failure(f"{package} is damaged ({error}). Copy it again.") from None


def file_name(package: Path) -> str:
    """The name that a channel needs, even if the file was renamed on its way here."""
    about = identity(package)
    return f"{about.name.normalized}-{about.version}-{about.build}.conda"


def install(package: Path, prefix: Path) -> Path:
    """Make a new environment from one package file and its dependencies, and return it."""
    about = identity(package)
    subdir = str(about.subdir)
    pinned = configs.find(subdir).read()
    glibc = None if subdir == tools.NATIVE else pinned["c_stdlib_version"]
    with scratch_folder() as folder:
        (folder / subdir).mkdir()
        shutil.copyfile(package, folder / subdir / file_name(package))
        index(folder)
        channels = [folder.as_uri(), *pinned["channel_sources"].split(",")]
        return tools.create_environment(prefix, [about.name.normalized], channels, subdir, glibc)


def publish(package: Path, output: Path) -> Path:
    """Index a copy of the channel that is made of links, then rename the results into place."""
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
            create((output / name).parent)
            (staging / name).chmod(0o644)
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
