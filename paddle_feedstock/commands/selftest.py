"""The project's own checks: ruff, mypy, shellcheck and pytest."""

import os
import shutil
import subprocess
import sys

from .. import FEEDSTOCK
from ..fetching import debian, tools
from ..planning import emulation
from ..toolbox.messages import Failure, say
from ..toolbox.processes import Command

# Each program that the tests take from the machine, and the Debian package that has it.
FROM_THE_MACHINE = {
    "apt-get": "apt",
    "g++": "g++",
    "gcc": "gcc",
    "git": "git",
    "make": "make",
    "unshare": "util-linux",
}


def require_machine(heavy: bool) -> None:
    """Name all that is missing at once, and not in one failing test after another."""
    programs = FROM_THE_MACHINE | ({"distccd": "distcc"} if heavy else {})
    packages = [name for program, name in programs.items() if not shutil.which(program)]
    packages += [] if debian.KEYRING.exists() else ["debian-archive-keyring"]
    needs = [f"these packages: sudo apt-get install {' '.join(packages)}"] if packages else []
    if not emulation.allows_private_rules("riscv64"):
        needs.append("user namespaces, on Linux 6.7 or newer")
    if tools.NATIVE != "linux-64":
        needs.append("an x86-64 machine")
    if needs:
        raise Failure("\n- ".join(["the tests need what this machine lacks:", *needs]))


def run_all(heavy: bool, pytest_arguments: list[str]) -> None:
    if not pytest_arguments:
        require_machine(heavy)
    libraries = [tools.use_libraries(group) for group in ("driver", "test")]
    env = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(map(str, libraries)),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    ruff = libraries[1] / "bin/ruff"
    scripts = [*FEEDSTOCK.glob("recipe/**/*.sh"), *FEEDSTOCK.glob("paddle_feedstock/**/*.sh")]
    linters: dict[str, Command] = {
        "ruff check": [ruff, "check"],
        "ruff format": [ruff, "format", "--check"],
        "mypy": [sys.executable, "-m", "mypy"],
        "shellcheck": [tools.program("test", "shellcheck"), ".ci/run", *scripts],
    }
    selection = [] if heavy else ["-m", "not heavy"]
    # Most tests wait for one single-threaded program, so two at a time nearly halve the run.
    side_by_side = ["--numprocesses=2", "--dist=loadgroup", "--durations=20"]
    pytest = [sys.executable, "-m", "pytest", "-p", "xdist.plugin", *selection]
    pytest += pytest_arguments or side_by_side
    failed = []
    steps = {**({} if pytest_arguments else linters), "pytest": pytest}
    for name, command in steps.items():
        say(f"==> {name}")
        if subprocess.call(command, cwd=FEEDSTOCK, env=env):
            failed.append(name)
    if failed:
        raise Failure(f"{', '.join(failed)} failed. See above.")
