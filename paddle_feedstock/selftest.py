"""The project's own checks: ruff, mypy, shellcheck and pytest."""

import os
import subprocess
import sys

from . import FEEDSTOCK, tools
from .system import Failure, say


def run_all(heavy: bool, pytest_arguments: list[str]) -> None:
    libraries = [tools.use_libraries(group) for group in ("driver", "test")]
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, libraries))}
    ruff = libraries[1] / "bin/ruff"
    scripts = [*FEEDSTOCK.glob("recipe/**/*.sh"), *FEEDSTOCK.glob("paddle_feedstock/**/*.sh")]
    linters = {
        "ruff check": [ruff, "check"],
        "ruff format": [ruff, "format", "--check"],
        "mypy": [sys.executable, "-m", "mypy"],
        "shellcheck": [tools.program("test", "shellcheck"), ".ci/run", *scripts],
    }
    selection = [] if heavy else ["-m", "not heavy"]
    pytest = [sys.executable, "-m", "pytest", *selection, *pytest_arguments]
    failed = []
    for name, command in {**({} if pytest_arguments else linters), "pytest": pytest}.items():
        say(f"==> {name}")
        if subprocess.call(list(map(str, command)), cwd=FEEDSTOCK, env=env):
            failed.append(name)
    if failed:
        raise Failure(f"{', '.join(failed)} failed. See above.")
