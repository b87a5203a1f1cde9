"""Make conda packages out of files that exist already."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from conda_package_handling import api as conda_package

from ..fetching import tools
from ..toolbox.processes import run

# The last two are Debian's own additions to Python, which conda's does not have.
LEFT_OUT = ("tests", "libpython*", "sitecustomize.py", "_distutils_system_mod.py")


class Builder:
    """Writes packages for one platform into a channel's folder."""

    def __init__(self, folder: Path, subdir: str) -> None:
        self.folder = folder
        self.subdir = subdir

    @contextmanager
    def package(
        self,
        name: str,
        version: str,
        build: str = "0",
        for_build: bool = False,
        depends: Sequence[str] = (),
        exports: dict[str, list[str]] | None = None,
        **about: object,
    ) -> Iterator[Path]:
        """Pack what the block puts in the folder. `for_build` means for the build machine."""
        subdir = "linux-64" if for_build else self.subdir
        root = self.folder / "staging"
        (root / "info").mkdir(parents=True)
        yield root
        files = [path for path in root.rglob("*") if path.is_symlink() or path.is_file()]
        paths = [
            {
                "_path": str(path.relative_to(root)),
                "path_type": "softlink" if path.is_symlink() else "hardlink",
            }
            for path in files
        ]
        identity = {"name": name, "version": version, "build": build, "build_number": 0}
        metadata = {
            "index": {**identity, "subdir": subdir, "depends": list(depends), **about},
            "paths": {"paths": paths, "paths_version": 1},
            "run_exports": exports or {},
        }
        for file, content in metadata.items():
            (root / "info" / f"{file}.json").write_text(json.dumps(content))
        names = [entry["_path"] for entry in paths] + [f"info/{file}.json" for file in metadata]
        (self.folder / subdir).mkdir(exist_ok=True)
        archive = f"{name}-{version}-{build}.conda"
        conda_package.create(
            str(root),
            names,
            archive,
            str(self.folder / subdir),
            compression_tuple=(".tar.zst", "zstd", "zstd:compression-level=1"),
        )
        shutil.rmtree(root)


def put(root: Path, name: str, source: Path, *links: str) -> None:
    target = root / name
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, ignore=shutil.ignore_patterns(*LEFT_OUT))
    else:
        shutil.copy(source, target)
    for link in links:
        target.with_name(link).symlink_to(target.name)


def patchelf(*arguments: str | Path) -> None:
    run([tools.program("rehearsal", "patchelf"), *arguments])
