"""Every instruction set stays within the same bounds of the exact results."""

import shutil

import numpy as np
import pytest
from traces import accuracy
from traces.bounds import BOUNDS, SLACK

from machines import output_of

CPUS = ["AVX2", "NEON", "no V", "VLEN 128", "VLEN 512"]


@pytest.fixture(scope="module")
def rows(command, tmp_path_factory):
    """The worst case of each kernel on each CPU, and in a run with a planted fault."""
    trace = tmp_path_factory.mktemp("accuracy") / "library"
    with np.errstate(all="ignore"):
        accuracy.write(trace)
        # These two forms of gelu differ by less than 0.001.
        faulty = shutil.copytree(trace, trace.with_name("faulty"))
        operators = faulty / "operators"
        operators.write_text(operators.read_text().replace("\ngelu ", "\ngelu_tanh "))
        output_of(*command("replay", "AVX2"), faulty, trace / "planted")
        for cpu in CPUS:
            output_of(*command("replay", cpu), trace, trace / cpu)
        return list(accuracy.judge(trace.name, [trace / name for name in (*CPUS, "planted")]))


def beyond_bounds(rows, cpu):
    rows = [row for row in rows if row["cpu"] == cpu]
    assert {row["kernel"] for row in rows} == BOUNDS.keys() - {"tensor_pow"}
    return [row for row in rows if not row["error"] <= BOUNDS[row["kernel"]] + SLACK]


@pytest.mark.parametrize("cpu", CPUS)
def test_errors_stay_within_the_bounds(rows, cpu):
    assert beyond_bounds(rows, cpu) == []


def test_the_judge_names_a_loop_that_is_nearly_right(rows):
    assert [row["kernel"] for row in beyond_bounds(rows, "planted")] == ["gelu"]
