"""The project's own checks: ruff, mypy, shellcheck and pytest."""

import os
import subprocess
import sys

from . import FEEDSTOCK, tools
from .messages import Failure, say
from .processes import Command


def run_all(heavy: bool, pytest_arguments: list[str]) -> None:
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
    pytest = [sys.executable, "-m", "pytest", *selection, *pytest_arguments]
    failed = []
    steps = {**({} if pytest_arguments else linters), "pytest": pytest}
    for name, command in steps.items():
        say(f"==> {name}")
        if subprocess.call(command, cwd=FEEDSTOCK, env=env):
            failed.append(name)
    if failed:
        raise Failure(f"{', '.join(failed)} failed. See above.")
