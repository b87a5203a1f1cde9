"""What outlives a failed build: the compiled wheel, and a package that has not passed its tests.

Each build has a folder of its own below kept/, so that no later build replaces anything.
"""

import re
import shlex
import zipfile
from contextlib import suppress
from pathlib import Path

from paddle_recipe import platforms

from .. import COMMAND
from ..fetching import wheels
from ..planning import configs
from ..planning.plan import Plan
from ..toolbox.messages import Failure
from ..toolbox.storage import place
from . import channel, inspection

FOLDER = "kept"
# A build's folder has the name of its log. Anything of another name is the user's.
BUILD_FOLDER = re.compile(r"(linux-\w+)-py(3\.\d+)-(source|wheel|retest)-\d{8}-\d{6}-\d+")
BUILD_FILE = re.compile(r"\.?paddlepaddle(-.+)?\.(whl|conda)(\.partial)?")


def is_kept(file: Path, output: Path) -> bool:
    """Whether a build put this file into the output folder's kept/, which may be a link."""
    return bool(
        BUILD_FILE.fullmatch(file.name)
        and BUILD_FOLDER.fullmatch(file.parent.name)
        and file.resolve() == (output / FOLDER).resolve() / file.parent.name / file.name
        and file.is_file()
    )


def files(output: Path, platform: str, python: str | None = None) -> list[Path]:
    candidates = output.glob(f"{FOLDER}/{platform}-py{python or '*'}-*/*")
    return sorted(file for file in candidates if is_kept(file, output))


def keep_package(work: Path, folder: Path) -> Path | None:
    """Put the work folder's package into `folder`. conda-build moves a failed one to broken/."""
    for pattern in ("linux-*", "broken", "conda-bld/broken"):
        for package in filter(zipfile.is_zipfile, work.glob(f"{pattern}/paddlepaddle-*.conda")):
            return place(package, folder / package.name)
    return None


def release(package: Path | None, output: Path) -> None:
    """Remove a kept file, and the folders that this leaves empty. Any other file stays."""
    if package and is_kept(package, output):
        package.unlink()
        with suppress(OSError):
            package.parent.rmdir()
            (output / FOLDER).rmdir()


def recovery_commands(plan: Plan, folder: Path) -> list[str]:
    """For each kept file, its path and the command that goes on from it."""

    def command(*words: str | Path) -> str:
        return f"  {COMMAND} {shlex.join(map(str, (*words, '--output-dir', plan.output)))}"

    math = ["--scalar"] * plan.scalar + ["--sleef"] * plan.sleef
    build = ["build", plan.config.short_name, *math, "--wheel"]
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
    """Return a plan with the channels and the glibc that a finished package's tests need."""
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
