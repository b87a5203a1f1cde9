"""The kernel library as the conda packages carry it."""

import pytest

from kernels_project import PROJECT
from paddle_feedstock import RECIPE
from support import install, output_of

PYTEST = ("-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "-c", "/dev/null")
COMPARISON = RECIPE / "tests/test_kernels.py"
REPORT = """
import paddle
from paddle_kernels import library as kernels
with kernels.turned_off():
    paddle.ones([9]).exp()
is_loaded = "libpaddle_kernels" in open("/proc/self/maps").read()
print(kernels.calls().get(("exp", "float32")), is_loaded)
"""


@pytest.fixture(scope="module")
def python(channel, tmp_path_factory):
    return install(tmp_path_factory.mktemp("kernels") / "env", channel, "pytest")


@pytest.mark.parametrize("rounds", [80, pytest.param(600, marks=pytest.mark.heavy)])
def test_wrappers_agree_with_the_originals_on_many_cases(python, rounds):
    output = output_of(python, *PYTEST, COMPARISON, env={"KERNEL_TEST_ROUNDS": str(rounds)})
    assert "skipped" not in output


def test_the_products_that_riscv64_uses_agree_too(python):
    env = {"KERNEL_TEST_ROUNDS": "80", "PADDLE_GEMM": "1"}
    chosen = ["-k", "conv or matmul or every_kernel"]
    assert "5 passed" in output_of(python, *PYTEST, *chosen, COMPARISON, env=env)


@pytest.mark.parametrize(
    ("setting", "report"), [("1", "Calls(taken=0, passed=1) True"), ("0", "None False")]
)
def test_the_module_and_the_variable_control_the_library(python, setting, report):
    assert output_of(python, "-c", REPORT, env={"PADDLE_KERNELS": setting}).strip() == report


@pytest.mark.heavy
@pytest.mark.parametrize("program", ["awkward_calls.py", "concurrency.py", "half_precision.py"])
def test_hard_use_on_aarch64(arm, program):
    assert "done" in output_of(*arm, PROJECT / "tests/programs" / program).splitlines()
