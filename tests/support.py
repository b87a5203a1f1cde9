"""Run things as a user would."""

import os
import subprocess
import sys

from paddle_feedstock import FEEDSTOCK, tools


def run(*command, env=None, cwd=None, **options):
    """Output and errors come back together, in `stdout`. `env` adds to a user's environment."""
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return subprocess.run(
        [str(word) for word in command],
        env={**inherited, **{name: str(value) for name, value in (env or {}).items()}},
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    )


def output_of(*command, **options):
    result = run(*command, **options)
    assert result.returncode == 0, result.stdout
    return result.stdout


def build_locally(*arguments, root=FEEDSTOCK, **options):
    result = run(sys.executable, root / "build-locally.py", *arguments, **options)
    assert result.returncode in (0, 1, 2)
    return result


def feedstock(*arguments, root=FEEDSTOCK, **options):
    return run(sys.executable, "-m", "paddle_feedstock", *arguments, cwd=root, **options)


def install(prefix, channel, *specs):
    """Make a new environment with the channel's paddlepaddle, and return its Python."""
    tools.create_environment(prefix, ["paddlepaddle", *specs], [channel.as_uri(), "conda-forge"])
    return prefix / "bin/python"
