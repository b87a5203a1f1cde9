"""Give each program that installs conda packages a cache that no other is using.

A cache names a package's folder without its platform, so x86-64's and Arm's _openmp_mutex share
one. To read a package's run exports, rattler-build deletes and refills that folder without taking
the cache's lock, even while another build links from it.
"""

import fcntl
import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def claimed() -> Iterator[Path]:
    """Yield the first cache that is free. Only runs that overlap need more than the usual one."""
    usual = Path(os.environ["RATTLER_CACHE_DIR"]).resolve()
    for number in itertools.count():
        folder = usual / f"concurrent-{number}" if number else usual
        (folder / "pkgs").mkdir(parents=True, exist_ok=True)
        with (folder / "claim.lock").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            # The channels' indexes have working locks, so all caches share them.
            (usual / "repodata").mkdir(exist_ok=True)
            with suppress(FileExistsError):
                (folder / "repodata").symlink_to("../repodata")
            yield folder
            return


def variables(folder: Path) -> dict[str, str]:
    """Point rattler-build, conda-build and boa at a claimed cache."""
    return {"RATTLER_CACHE_DIR": str(folder), "CONDA_PKGS_DIRS": str(folder / "conda-pkgs")}
