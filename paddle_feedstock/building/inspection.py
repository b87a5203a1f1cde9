"""Run the recipe's audit on a finished .conda or wheel."""

import json
import re
import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path

from rattler.exceptions import ExtractError
from rattler.package_streaming import extract

from paddle_recipe import audit, platforms

from ..toolbox.archives import UNREADABLE, is_damage
from ..toolbox.messages import Failure
from ..toolbox.storage import scratch_folder

LEGACY_GLIBC = {"manylinux1": "2.5", "manylinux2010": "2.12", "manylinux2014": "2.17"}


def files_in(root: Path) -> list[str]:
    return sorted(str(path.relative_to(root)) for path in root.rglob("*") if path.is_file())


def declared_glibc(depends: Sequence[str]) -> str:
    """A package that declares none may meet the oldest glibc that conda-forge supports."""
    floors = re.findall(r"__glibc *>=(\d+\.\d+)", " ".join(depends))
    return max(floors, key=audit.version_key, default="2.17")


def open_conda(archive: Path, root: Path) -> audit.Package:
    # rattler reads from the front and stops early, so it would miss a lost end or a lost part.
    with zipfile.ZipFile(archive) as parts:
        if not any(name.startswith("pkg-") for name in parts.namelist()):
            raise ValueError("it has no payload")
        if damaged := parts.testzip():
            raise ValueError(f"{damaged} has a wrong checksum")
    extract(archive, root)
    names = [name for name in files_in(root) if not name.startswith("info/")]
    if not names:
        raise ValueError("it has no payload")
    index = json.loads((root / "info/index.json").read_bytes())
    depends = index.get("depends", [])
    return audit.Package(
        root,
        names,
        index["subdir"],
        declared_glibc(depends),
        depends=frozenset(re.split(r"[ <>=\[]", spec)[0] for spec in depends),
    )


def open_wheel(archive: Path, root: Path) -> audit.Package:
    with zipfile.ZipFile(archive) as files:
        files.extractall(root)
    metadata = "".join(path.read_text(encoding="utf-8") for path in root.glob("*.dist-info/WHEEL"))
    if not metadata:
        raise ValueError("it has no WHEEL file")
    # Installers go by the file's name. Paddle's differs from its WHEEL file.
    tags = f"{archive.stem} {metadata}"
    machine = re.search(rf"linux\w*?_({'|'.join(platforms.BY_MACHINE)})", tags)
    floor = re.search(r"manylinux_(\d+)_(\d+)|manylinux\d+", tags)
    glibc = floor and (LEGACY_GLIBC.get(floor[0]) or f"{floor[1]}.{floor[2]}")
    platform = platforms.BY_MACHINE[machine[1]].subdir if machine else "another platform"
    return audit.Package(root, files_in(root), platform, glibc, is_conda=False)


def findings(archive: Path, folder: Path) -> list[audit.Finding]:
    """Unpack the archive into a new folder, audit it, and remove the folder."""
    opener = {".conda": open_conda, ".whl": open_wheel}.get(archive.suffix)
    if opener is None or not archive.is_file():
        raise Failure(f"{archive} is not a .conda or .whl file. Name one.")
    try:
        package = opener(archive, folder)
    except (ExtractError, *UNREADABLE) as error:
        if not is_damage(error):
            raise
        reason = " ".join(str(error).split())
        raise Failure(
            f"{archive} is truncated or not a package ({reason}). Get it again."
        ) from None
    if package.platform not in platforms.BY_SUBDIR:
        known = ", ".join(platforms.BY_SUBDIR)
        raise Failure(f"{archive} is for {package.platform}. Name a package for {known}.")
    found = list(audit.audit(package))
    shutil.rmtree(folder)
    return found


def audit_archive(archive: Path) -> None:
    with scratch_folder() as scratch:
        if not audit.report(findings(archive, scratch / "unpacked")):
            raise Failure(f"{archive.name} failed the audit.")
