"""Each row's check passes with the fixes, whatever the kernels do, and fails on Paddle alone."""

import functools
import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest

from paddle_kernels.fixes.table import FIXES

NAMES = [fix.name for fix in FIXES if metadata.version("paddlepaddle") in fix.releases]


@functools.cache
def run_checks(**variables):
    command = [sys.executable, Path(__file__).with_name("run_checks.py"), *NAMES]
    run = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "paddle-kernels cannot" not in run.stderr
    return run


@pytest.mark.parametrize("kernels", ["1", "0"])
@pytest.mark.parametrize("name", NAMES)
def test_the_fix_cures_its_fault(name, kernels):
    run = run_checks(PADDLE_KERNELS=kernels)
    assert name in run.stdout.split(), run.stderr.split(f"--- {name}\n")[1].split("\n--- ")[0]


@pytest.mark.parametrize("name", NAMES)
def test_paddle_alone_has_the_fault(name):
    assert name not in run_checks(PADDLE_FIXES="0", PADDLE_KERNELS="0").stdout.split()
