"""The kernel library inside real Paddle. The package's own tests hold a small comparison."""

import json
from pathlib import Path

import pytest

from support import install, output_of

PROGRAMS = Path(__file__).parents[2] / "kernels/tests/programs"
COMPARISON = Path(__file__).parents[2] / "recipe/tests/test_kernels.py"
PYTEST = ("-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "-c", "/dev/null")
REPORT = """
import paddle
from paddle._conda import kernels
print(len(kernels.calls()), "libpaddle_kernels" in open("/proc/self/maps").read())
"""


@pytest.fixture(scope="module")
def python(channel, tmp_path_factory):
    return install(tmp_path_factory.mktemp("kernels") / "env", channel, "pytest")


@pytest.mark.parametrize("rounds", [80, pytest.param(600, marks=pytest.mark.heavy)])
def test_wrappers_agree_with_the_originals_on_many_cases(python, rounds):
    output = output_of(python, *PYTEST, COMPARISON, env={"KERNEL_TEST_ROUNDS": str(rounds)})
    assert "skipped" not in output


def test_a_network_reaches_every_wrapper(python, tmp_path):
    output_of(python, PROGRAMS / "reach.py", tmp_path)
    reached = json.loads((tmp_path / "reached.json").read_text())
    wrapped, eager, predictor, onednn = (
        {tuple(key) for key in reached[name]}
        for name in ("wrapped", "eager", "predictor", "oneDNN")
    )
    # Only the guard of a predictor with oneDNN sends a resize to this kernel.
    renamed = ("bicubic_interp", "float32")
    assert renamed in onednn
    assert wrapped - predictor == {renamed}
    # In eager mode a transpose is a view, and runs no kernel.
    assert wrapped - eager == {renamed, ("transpose", "float32")}


@pytest.mark.parametrize("program", ["awkward_calls.py", "concurrency.py"])
def test_hard_use(python, program):
    assert "done" in output_of(python, PROGRAMS / program, timeout=300).splitlines()


def test_the_variable_keeps_the_library_out(python):
    assert output_of(python, "-c", REPORT, env={"PADDLE_KERNELS": "0"}).split() == ["0", "False"]


@pytest.mark.heavy
@pytest.mark.parametrize("program", ["awkward_calls.py", "concurrency.py"])
def test_hard_use_on_aarch64(arm, program):
    assert "done" in output_of(*arm, PROGRAMS / program).splitlines()
