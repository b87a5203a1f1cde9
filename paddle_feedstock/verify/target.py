"""The environment to verify, and the way to run its Python on this machine."""

import json
import os
import platform
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from paddle_recipe import platforms

from ..fetching import tools
from ..planning import configs
from ..toolbox.messages import Failure, UsageError, say
from ..toolbox.storage import scratch_folder

# Importing Paddle is slow under an emulator, so this only looks for it.
DESCRIBE = """
import importlib.metadata as metadata, importlib.util, json, platform
if found := importlib.util.find_spec("paddle"):
    versions = {name: metadata.version(name) for name in ("paddlepaddle", "numpy")}
    print(json.dumps([found.origin, versions | {"python": platform.python_version()}]))
"""
ELF_MACHINE = slice(18, 20)


@dataclass(frozen=True)
class Target:
    prefix: Path
    platform: platforms.Platform
    # The command that starts its Python, and the variables that it needs.
    python: list[str]
    variables: dict[str, str]
    paddle: Path
    versions: dict[str, str]

    @property
    def release(self) -> str:
        """A local label, as in 3.3.1+cpu, names a build and not another release."""
        return self.versions["paddlepaddle"].partition("+")[0]

    @property
    def is_emulated(self) -> bool:
        return self.platform.machine != platform.machine()


def platform_of(python: Path) -> platforms.Platform:
    with python.open("rb") as stream:
        number = int.from_bytes(stream.read(ELF_MACHINE.stop)[ELF_MACHINE], "little")
    for known in platforms.BY_SUBDIR.values():
        if known.elf_number == number:
            return known
    raise UsageError(f"{python} is not a program for {', '.join(platforms.BY_SUBDIR)}.")


def emulator(subdir: str) -> tuple[list[str], dict[str, str]]:
    tools.use_libraries("driver")
    from ..planning import emulation

    pinned = configs.find(subdir).read()
    glibc, channels = pinned["c_stdlib_version"], pinned["channel_sources"].split(",")
    return emulation.launcher(subdir), emulation.target_environment(subdir, glibc, channels)


def describe(prefix: Path) -> Target:
    program = prefix / "bin/python"
    if not program.is_file():
        raise UsageError(f"{prefix} has no bin/python. Name an environment, or a .conda file.")
    built_for = platform_of(program)
    is_native = built_for.subdir == tools.NATIVE
    launcher, added = ([], {}) if is_native else emulator(built_for.subdir)
    # The user's PYTHONPATH, own site-packages or current folder could hold another Paddle.
    python = [*launcher, str(program), "-s", "-B"]
    variables = {name: text for name, text in os.environ.items() if not name.startswith("PYTHON")}
    variables |= added
    answer = subprocess.run(
        [*python, "-I", "-c", DESCRIBE], env=variables, capture_output=True, text=True
    )
    if answer.returncode:
        reason = answer.stderr.strip().rpartition("\n")[2]
        raise Failure(f"{program} failed: {reason}\nInstall the environment again.")
    if not answer.stdout:
        raise UsageError(f"{prefix} has no Paddle. Install paddlepaddle into it first.")
    origin, versions = json.loads(answer.stdout)
    return Target(prefix, built_for, python, variables, Path(origin).parent, versions)


@contextmanager
def opened(path: Path) -> Iterator[Target]:
    """An environment is used as it is. A package gets one that lasts as long as the block."""
    if path.is_dir():
        yield describe(path)
    elif path.is_file() and path.suffix == ".conda":
        tools.use_libraries("driver")
        from ..building import channel

        say(f"Installing {path.name} into a temporary environment")
        with scratch_folder() as scratch:
            yield describe(channel.install(path, scratch / "env"))
    else:
        raise UsageError(f"{path} is neither an environment's folder nor a .conda file.")
