"""python -m paddle_kernels"""

import sys

import pytest

from machines import output_of, run

REPORT = (sys.executable, "-m", "paddle_kernels")
WITH_A_FAULT = """
import sys
from paddle_kernels import __main__, library, trials
exp = ("exp", "float32")
drifting = lambda: trials.tensor(99).exp() + library.calls()[exp].passed
trials.operators = lambda: {"drifting": drifting}
trials.predictor_trial = lambda: trials.Trial("steady", trials.np.ones(1), trials.np.ones(1), 1, 1)
sys.exit(__main__.main())
"""


def test_it_names_the_target_and_compares():
    rows = {line[:9].strip(): line[9:] for line in output_of(*REPORT).splitlines()}
    assert rows["Vectors"] in ("AVX2", "AVX-512", "NEON", "RVV 1.0")
    assert {"CPU", "conv2d", "softmax", "a network", "Every res"} <= rows.keys()


def test_it_says_why_there_is_no_target():
    assert "none: PADDLE_KERNELS=0" in output_of(*REPORT, env={"PADDLE_KERNELS": 0})


def test_a_wrong_result_fails_it():
    result = run(sys.executable, "-c", WITH_A_FAULT)
    assert (result.returncode, "WRONG: drifting." in result.stdout) == (1, True), result.stdout


@pytest.mark.parametrize("model", ["", "missing.json"])
def test_a_model_that_is_not_there(model):
    result = run(*REPORT, model)
    assert (result.returncode, "there is no model" in result.stdout) == (2, True), result.stdout
