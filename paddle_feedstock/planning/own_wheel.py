"""Read a wheel that the user brings, and refuse one that cannot be packaged."""

import email
import email.message
import io
import posixpath
import re
import zipfile
from dataclasses import replace
from pathlib import Path

from paddle_recipe import audit, elf, grafts, platforms

from ..fetching import downloads, wheels
from ..fetching.catalog import Source
from ..fetching.faults import Fault, WrongHash
from ..toolbox.archives import UNREADABLE, is_damage
from ..toolbox.messages import Failure, say
from ..toolbox.storage import cache, sha256

# The source route's CMake leaves this file where upstream bundles LAPACK.
SOURCE_ROUTE_MARK = "paddle/libs/lapack-is-not-bundled.txt"
MAIN_LIBRARY = "paddle/base/libpaddle.so"
BUILD_SETTINGS = "paddle/version/__init__.py"
ACCELERATOR = re.compile(rb"(?m)^(cuda|hip|xpu_xre)_version *= *'(?!False|None|')")


class Refusal(Exception):
    """An unusable wheel. The message continues a sentence that starts with the wheel's name."""


def read_metadata(archive: zipfile.ZipFile, name: str) -> email.message.Message:
    paths = [path for path in archive.namelist() if re.fullmatch(rf"[^/]+\.dist-info/{name}", path)]
    if not paths:
        raise ValueError(f"it has no {name} file")
    return email.message_from_bytes(archive.read(paths[0]))


def read_version(archive: zipfile.ZipFile, table: wheels.Table) -> str:
    metadata = read_metadata(archive, "METADATA")
    project, version = metadata["Name"].lower().replace("_", "-"), str(metadata["Version"])
    settings = archive.read(BUILD_SETTINGS) if BUILD_SETTINGS in archive.namelist() else b""
    if re.fullmatch("paddlepaddle-(gpu|xpu|dcu)", project) or ACCELERATOR.search(settings):
        raise Refusal(f"is a GPU or accelerator build ({project}). Bring a CPU wheel.")
    if project != "paddlepaddle":
        raise Refusal(f"is a wheel of {project}. Bring one of paddlepaddle.")
    if version.partition("+")[0] not in table.releases:
        raise Refusal(
            f"is of release {version}, and the fixes are known to fit only "
            f"{', '.join(table.releases)}. Bring one of those, or add this one to {wheels.TABLE}."
        )
    return version


def read_tag(archive: zipfile.ZipFile) -> tuple[str, platforms.Platform]:
    tag = str(read_metadata(archive, "WHEEL")["Tag"])
    machine = re.search(rf"-(many)?linux\w*?_({'|'.join(platforms.BY_MACHINE)})$", tag)
    if not machine:
        raise Refusal(f"is for {tag}. Bring a wheel for {', '.join(platforms.BY_SUBDIR)}.")
    python = re.match(r"cp3(\d\d)-cp3\1-", tag)
    if not python:
        raise Refusal(f"is for {tag}. Bring a wheel for CPython 3.10 or newer, with the GIL.")
    return f"3.{python[1]}", platforms.BY_MACHINE[machine[2]]


def read_needs(archive: zipfile.ZipFile, platform: platforms.Platform) -> tuple[set[str], str]:
    """Return the libraries and the glibc that the wheel needs. This checks every file's CRC."""
    if MAIN_LIBRARY not in archive.namelist():
        raise ValueError(f"it has no {MAIN_LIBRARY}")
    shipped, needed, versions = set(), set(), set()
    for path in archive.namelist():
        content, name = archive.read(path), posixpath.basename(path)
        if content.startswith(elf.MAGIC) and "/" in path and not grafts.is_replaced(name):
            binary = elf.parse(io.BytesIO(content), symbols=False)
            if binary.machine != platform.elf_name:
                raise Refusal(
                    f"says {platform.machine}, but its {path} is for {binary.machine}. "
                    "Bring a wheel that was built for one platform."
                )
            shipped.add(name)
            needed.update(binary.needed)
            versions.update(binary.versions_needed)
    links = {grafts.original_soname(name) for name in needed - shipped}
    links = {name for name in links if not audit.GLIBC.match(name)}
    if unknown := sorted(links - audit.ENVIRONMENT_LIBRARIES.keys()):
        raise Refusal(
            f"links {', '.join(unknown)}, for which no conda package is known here. "
            "Bundle that with auditwheel, or build the wheel without it."
        )
    return links, audit.glibc_floor(versions) or wheels.SYSROOTS[0]


def inspect(path: Path, subdir: str | None, table: wheels.Table) -> wheels.Wheel:
    with zipfile.ZipFile(path) as archive:
        version = read_version(archive, table)
        python, platform = read_tag(archive)
        if subdir not in (None, platform.subdir):
            raise Refusal(
                f"is for {platform.subdir}, not {subdir}. Name {platform.config} instead."
            )
        digest = sha256(path)
        for official in table.wheels:
            if official.sha256 == digest:
                return replace(official, path=path)
        links, glibc = read_needs(archive, platform)
        # auditwheel's output is no longer what the source route made.
        is_repaired = any(name.startswith(grafts.FOLDER) for name in archive.namelist())
        is_ours = SOURCE_ROUTE_MARK in archive.namelist() and not is_repaired
    return wheels.Wheel(
        wheels.file_name(version, python, f"linux_{platform.machine}"),
        *(version.partition("+")[0], platform.subdir, python, digest, tuple(sorted(links))),
        origin="kept" if is_ours else "wheel",
        glibc=glibc,
        path=path,
    )


def locate(location: str, expected: str | None) -> Path:
    """Return the file, downloaded if need be, once it has the expected hash."""
    try:
        if "://" in location:
            say(f"Getting {location}")
            source = Source(f"brought/{expected}.whl", str(expected), location)
            return downloads.fetch(source, cache() / "sources")
        path = Path(location).expanduser().resolve()
        if not path.is_file():
            raise Refusal("is not a file. Check the path.")
        if expected:
            downloads.check_hash(path, Source(path.name, expected))
        return path
    except WrongHash as error:
        mismatch = str(error).replace("the recipe", "--sha256")
        raise Refusal(f"{mismatch}. Check the hash, or get the file again.") from None
    except Fault as error:
        raise Refusal(f"{error}. {error.cure}") from None


def read(location: str, expected: str | None, subdir: str | None) -> wheels.Wheel:
    """`location` is a file or a URL. `subdir` is the platform that the user named, if any."""
    name, table = location.partition("?")[0], wheels.Table()
    try:
        return inspect(locate(location, expected), subdir, table)
    except Refusal as refusal:
        raise Failure(f"{name} {refusal}") from None
    except (*UNREADABLE, *audit.DAMAGE) as error:
        if not is_damage(error):
            raise
        raise Failure(f"{name} is damaged or not a wheel ({error}). Get it again.") from None
