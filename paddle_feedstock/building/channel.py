"""The output folder as a conda channel, which only ever holds whole, tested packages."""

import os
import shutil
import zipfile
from pathlib import Path

from rattler import IndexJson

from ..fetching import tools
from ..fetching.faults import Busy, kind_of
from ..planning import configs
from ..planning.plan import STATE
from ..toolbox.messages import Failure, is_machines_fault, say
from ..toolbox.processes import run
from ..toolbox.storage import locked, place, scratch_folder
from .indexing import index, write_index

REHEARSAL_MARK = "rehearsal"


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
        if is_machines_fault(error):
            raise
        raise Failure(f"{package} is damaged ({error}). Copy it again.") from None


def file_name(package: Path) -> str:
    """Return the file name that a channel needs. The user may have renamed the file."""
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
    """Move the package into the channel. Files are renamed into place, so none is seen in part."""
    if REHEARSAL_MARK in package.name:
        raise Failure(f"{package.name} is not Paddle, and never goes into a channel.")
    subdir, noarch = output / package.parent.name, output / "noarch"
    with locked(output / STATE / "channel.lock"):
        if not (noarch / "repodata.json").exists():
            create(noarch)
            write_index(noarch)
        create(subdir)
        published = place(package, subdir / package.name)
        write_index(subdir)
    package.unlink()
    return published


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
        identity(package)
        try:
            run([program, "upload", "anaconda", "--log-style=plain", f"--owner={owner}", package])
            say(f"Uploaded {package.name} to {owner}")
        except Failure as error:
            # Every push to main builds again, whether or not the build number has changed.
            if "already exists" not in str(error):
                reason = str(error).replace(token, "***")
                is_down = kind_of(reason) is Busy or "error sending request" in reason
                cure = kind_of(reason).cure if is_down else "Check the token and the owner."
                raise Failure(f"{reason}\n{cure}") from None
            say(f"{owner} has {package.name} already. Raise the build number to replace it.")
