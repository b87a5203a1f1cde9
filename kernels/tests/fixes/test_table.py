"""Each row's check passes with the fixes, whatever the kernels do, and fails on Paddle alone."""

import functools
import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from types import ModuleType

import pytest

from paddle_kernels import startup
from paddle_kernels.fixes.table import FIXES
from paddle_kernels.fixes.wrapping import wrap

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


def test_a_fix_that_cannot_find_its_target_says_so(caplog):
    (fix,) = (fix for fix in FIXES if fix.name == "generated_batches")
    startup.apply(fix, ModuleType(fix.module))
    assert "generated_batches: Paddle has no function paddle.base.reader._reader" in caplog.text


def test_a_function_is_wrapped_only_once():
    module = ModuleType("module")
    module.size = abs
    wrap(module, "size", lambda original, number: original(number) + 1)
    with pytest.raises(LookupError, match="already"):
        wrap(module, "size", lambda original, number: original(number) + 1)
    assert module.size(-1) == 2
