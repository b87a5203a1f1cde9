"""What outlives a failed build: the compiled wheel, and a package that has not passed its tests.

Each build has a folder of its own below kept/, so that no later build replaces anything.
"""

import os
import re
import shlex
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path

from paddle_recipe import platforms

from .. import COMMAND
from ..commands import inspection
from ..planning import configs, wheels
from ..planning.plan import Plan
from ..toolbox.messages import Failure, say
from . import channel

FOLDER = "kept"


def keep_package(work: Path, folder: Path) -> Path | None:
    """Link the work folder's package into `folder`. conda-build moves a failed one to broken/."""
    for pattern in ("linux-*", "broken", "conda-bld/broken"):
        for package in filter(zipfile.is_zipfile, work.glob(f"{pattern}/paddlepaddle-*.conda")):
            folder.mkdir(parents=True, exist_ok=True)
            os.link(package, folder / package.name)
            return folder / package.name
    return None


def release(package: Path | None, output: Path) -> None:
    """Remove a kept package that is now in the channel. A file from elsewhere is the user's."""
    if package and package.is_relative_to(output / FOLDER):
        package.unlink()
        with suppress(OSError):
            package.parent.rmdir()
            package.parent.parent.rmdir()


def ways_on(plan: Plan, folder: Path) -> list[str]:
    """For each kept file, its path and the command that goes on from it."""

    def command(*words: str | Path) -> str:
        return f"  {COMMAND} {shlex.join(map(str, (*words, '--output-dir', plan.output)))}"

    build = ["build", plan.config.short_name, *["--scalar"] * plan.scalar, "--wheel"]
    return [
        *(
            f"The compiled wheel is kept: {wheel}\n"
            f"Package it in minutes, without compiling again:\n{command(*build, wheel)}"
            for wheel in folder.glob("*.whl")
        ),
        *(
            f"The package is kept, outside the channel: {package}\n"
            f"Test it again, here or on another machine:\n{command('retest', package)}"
            for package in folder.glob("*.conda")
        ),
    ]


def plan_for(package: Path, output: Path) -> Plan:
    """The plan whose channels and C library suit the tests of a finished package."""
    about = channel.identity(package)
    if about.name.normalized != "paddlepaddle" or about.subdir not in platforms.BY_SUBDIR:
        raise Failure(
            f"{package} holds {about.name.source} for {about.subdir}. Name a paddlepaddle."
        )
    config = configs.find(str(about.subdir))
    python = re.search(r"py3(\d+)", str(about.build))
    glibc = wheels.sysroot_for(inspection.declared_glibc(about.depends), config.read())
    return Plan(
        config,
        output,
        python=python and f"3.{python[1]}",
        overrides={"c_stdlib_version": glibc},
        tests_only=True,
    )


def remove_all(output: Path) -> None:
    if (output / FOLDER).exists():
        shutil.rmtree(output / FOLDER)
    say(f"Removed the kept wheels and packages in {output / FOLDER}")
