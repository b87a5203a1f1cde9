"""The library inside the real Paddle of this environment."""

import json
import sys
from pathlib import Path

import pytest

from machines import output_of

PROGRAMS = Path(__file__).parent / "programs"
REPORT = """
import paddle
from paddle_kernels import library
print(len(library.calls()), "libpaddle_kernels" in open("/proc/self/maps").read())
"""


def test_a_network_reaches_every_wrapper(tmp_path):
    output_of(sys.executable, PROGRAMS / "reach.py", tmp_path, env={"PADDLE_GEMM": 1})
    reached = json.loads((tmp_path / "reached.json").read_text())
    wrapped, eager, static = (
        {tuple(key) for key in reached[name]} for name in ("wrapped", "eager", "static")
    )
    # In eager mode a transpose is a view, and runs no kernel.
    only_static = {(name, "float32") for name in ("add_raw", "batch_norm_infer", "transpose")}
    assert wrapped - eager == only_static <= static


@pytest.mark.parametrize("env", [{"PADDLE_GEMM": 0}, {"PADDLE_GEMM": 1, "OMP_NUM_THREADS": 2}])
@pytest.mark.parametrize("program", ["awkward_calls.py", "concurrency.py"])
def test_hard_use(program, env):
    output = output_of(sys.executable, PROGRAMS / program, env=env, timeout=300)
    assert "done" in output.splitlines()


def test_the_variable_keeps_the_library_out():
    output = output_of(sys.executable, "-c", REPORT, env={"PADDLE_KERNELS": "0"})
    assert output.splitlines()[-1] == "0 False"
