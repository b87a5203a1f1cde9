"""Write a channel's index, in every form in which a client may find it."""

import asyncio
import bz2
import json
import sys
import zipfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from rattler import RepoDataRecord

from ..toolbox.messages import is_machines_fault, say
from ..toolbox.storage import replacing

SECTIONS = {"packages": "*.tar.bz2", "packages.conda": "*.conda"}


def as_zstd(content: bytes) -> bytes:
    # Some builds of Python 3.14 lack the module, and few channels need it, so the import is late.
    zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
    return bytes(zstd.compress(content))


# Other indexers leave these, and clients prefer them to repodata.json.
OTHER_FORMS: dict[str, Callable[[bytes], bytes]] = {
    "repodata.json.zst": as_zstd,
    "repodata.json.bz2": bz2.compress,
    "current_repodata.json": bytes,
    "current_repodata.json.zst": as_zstd,
    "current_repodata.json.bz2": bz2.compress,
}
FORMS_NOT_WRITTEN = ("repodata.jlap", "repodata_shards.msgpack.zst")


def record_of(package: Path) -> dict[str, Any]:
    record = json.loads(asyncio.run(RepoDataRecord.from_package_archive(package)).to_json())
    return {key: value for key, value in record.items() if key not in ("fn", "url", "channel")}


def records_in(subdir: Path, pattern: str) -> dict[str, dict[str, Any]]:
    records = {}
    for file in sorted(subdir.glob(pattern)):
        try:
            # rattler reads from the front, so it would miss a lost end.
            if not file.is_file() or (file.suffix == ".conda" and not zipfile.is_zipfile(file)):
                raise ValueError("not a whole archive")
            records[file.name] = record_of(file)
        # py-rattler's errors have no common base.
        except Exception as error:
            if is_machines_fault(error):
                raise
            reason = " ".join(str(error).split())
            say(f"warning: {file} is left out of the index ({reason}). Replace or delete it.")
    return records


def write_index(subdir: Path) -> None:
    """This avoids rattler's indexer, which takes 20 seconds or more for each package of Paddle."""
    sections = {section: records_in(subdir, pattern) for section, pattern in SECTIONS.items()}
    repodata = {"info": {"subdir": subdir.name}, **sections, "repodata_version": 1}
    content = json.dumps(repodata).encode()
    forms = {name: form(content) for name, form in OTHER_FORMS.items() if (subdir / name).exists()}
    for name, encoded in {"repodata.json": content, **forms}.items():
        with replacing(subdir / name) as draft:
            draft.write_bytes(encoded)
    for file in (subdir / name for name in FORMS_NOT_WRITTEN if (subdir / name).exists()):
        stale = file.replace(f"{file}.stale")
        say(f"warning: another tool's {file.name} would hide new packages. It is now {stale}")


def index(folder: Path) -> None:
    (folder / "noarch").mkdir(exist_ok=True)
    for subdir in (folder / "noarch", *folder.glob("linux-*")):
        write_index(subdir)
