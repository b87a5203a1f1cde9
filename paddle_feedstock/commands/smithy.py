"""Render .ci_support/ with conda-smithy, and keep nothing else that it writes."""

import os
import shutil
import tempfile
from pathlib import Path

from .. import FEEDSTOCK
from ..fetching import tools
from ..toolbox.processes import run
from ..toolbox.storage import emptied


def conda_smithy(*arguments: str | Path, cwd: Path) -> str:
    program = tools.program("smithy", "conda-smithy")
    path = f"{program.parent}{os.pathsep}{os.environ['PATH']}"
    return run([program, *arguments], cwd=cwd, env={"PATH": path, "PYTHONPATH": ""})


def rerender(destination: Path) -> None:
    pinning = tools.program("smithy", "conda-smithy").parents[1] / "conda_build_config.yaml"
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / "paddlepaddle-feedstock"
        shutil.copytree(FEEDSTOCK / "recipe", copy / "recipe")
        shutil.copy(FEEDSTOCK / "conda-forge.yml", copy)
        run(["git", "init", "--quiet", copy])
        conda_smithy(
            "rerender", "--no-check-uptodate", "--exclusive-config-file", pinning, cwd=copy
        )
        shutil.copytree(copy / ".ci_support", emptied(destination), dirs_exist_ok=True)
