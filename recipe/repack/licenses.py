"""Gather the licence texts of the projects inside an official wheel.

Usage: licenses.py PLATFORM BUILD_PREFIX FOLDER

components.md names a conda package for each project, and from-wheel.yaml has them installed.
"""

import json
import re
import shutil
import sys
from pathlib import Path

COMPONENTS = Path(__file__).with_name("components.md")


def packages_for(platform: str) -> list[str]:
    rows = re.findall(r"\| (\S+) \| `(\S+)` \|", COMPONENTS.read_text(encoding="utf-8"))
    return [package for wheel, package in rows if wheel in ("all", platform)]


def gather(platform: str, prefix: Path, folder: Path) -> None:
    records = [json.loads(file.read_bytes()) for file in prefix.glob("conda-meta/*.json")]
    installed = {record["name"]: record for record in records}
    for package in packages_for(platform):
        if not (record := installed.get(package)):
            sys.exit(f"{COMPONENTS.name} names {package}. Add it to the build requirements.")
        # A package's info folder is never installed. It stays in the package cache.
        texts = Path(record["extracted_package_dir"], "info/licenses")
        name = f"{package}-{record['version']}"
        if not texts.is_dir():
            sys.exit(f"{name} has no licence text. Pin another version in the build requirements.")
        shutil.copytree(texts, folder / name)
    shutil.copy(COMPONENTS, folder)


if __name__ == "__main__":
    gather(sys.argv[1], *map(Path, sys.argv[2:]))
