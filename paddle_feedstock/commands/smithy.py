"""Render .ci_support/ with conda-smithy, and keep nothing else that it writes."""

import os
import shutil
import tempfile
from pathlib import Path

from .. import FEEDSTOCK
from ..fetching import tools
from ..toolbox.messages import say
from ..toolbox.processes import run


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
        # conda-smithy names each config for its platform. Other files here are the user's.
        for config in sorted(destination.glob("linux_*.yaml")):
            if not (copy / ".ci_support" / config.name).exists():
                config.unlink()
                say(f"Removed {config}, which is no longer rendered")
        shutil.copytree(copy / ".ci_support", destination, dirs_exist_ok=True)
