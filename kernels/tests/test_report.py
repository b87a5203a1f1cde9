"""python -m paddle_kernels"""

import os
import re
import sys
from types import SimpleNamespace

import pytest

from machines import output_of, run
from paddle_kernels import cpus

REPORT = (sys.executable, "-m", "paddle_kernels")
WITH_A_FAULT = """
import sys
from paddle_kernels import __main__, library, trials
exp = ("exp", "float32")
drifting = lambda: trials.tensor(99).exp() + library.calls()[exp].passed
trials.operators = lambda: {"drifting": drifting}
trials.model_trials = lambda: [trials.Trial("steady", trials.np.ones(1), trials.np.ones(1), 1, 1)]
sys.exit(__main__.main())
"""


def test_it_names_the_target_and_compares():
    core = max(os.sched_getaffinity(0))
    lines = output_of("taskset", "--cpu-list", core, *REPORT).splitlines()
    rows = {line[:9].strip(): line[9:] for line in lines}
    assert rows["Vectors"] in ("AVX2", "AVX-512", "NEON", "RVV 1.0")
    assert "may run on 1 of" in rows["CPU"] and rows["Cores"].startswith(f"{core}: ")
    assert {"conv2d", "softmax", "Every res"} <= rows.keys()
    assert re.fullmatch(r"MobileNet.*: [\d.]+ ms with the engine, [\d.]+ ms without.", lines[-2])
    assert re.fullmatch(
        r"With PADDLE_FLOAT16=1: [\d.]+ ms.|PADDLE_FLOAT16=1 has no effect here: .+", lines[-1]
    )


@pytest.fixture
def describe(monkeypatch, tmp_path):
    """Describe a made-up machine. Each core is its fields in /proc/cpuinfo, and its VLEN."""

    def described(cores, allowed):
        blocks = (f"processor\t: {number}\n{text}\n\n" for number, (text, _) in enumerate(cores))
        (tmp_path / "cpuinfo").write_text("".join(blocks) + "Model\t: a board\n")
        masks = [set(allowed)]
        monkeypatch.setattr(cpus, "CPUINFO", tmp_path / "cpuinfo")
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: masks[-1])
        monkeypatch.setattr(os, "sched_setaffinity", lambda _, mask: masks.append(set(mask)))
        library = SimpleNamespace(paddle_kernels_vlen=lambda: cores[min(masks[-1])][1])
        text = "\n".join(cpus.describe(library))
        assert masks[-1] == set(allowed)
        return text

    return described


def test_only_usable_cores_are_named_and_each_kind_has_its_vlen(describe):
    isa = "rv64imafdcv_zfh_zvfh_zvfhmin"
    k3 = [(f"model name\t: X100\nisa\t\t: {isa}", 256)] * 8
    k3 += [(f"model name\t: A100\nisa\t\t: {isa}", 1024)] * 8
    assert describe(k3, range(8)) == f"0-7: X100\n  VLEN 256, half precision (zvfh)\n  {isa}"
    both = describe(k3, [0, 2, 3, 9, 10])
    assert "0,2-3: X100\n  VLEN 256," in both and "9-10: A100\n  VLEN 1024," in both


@pytest.mark.parametrize(
    ("features", "precision"),
    [
        ("Features\t: fp asimd fphp asimdhp cpuid", "half precision (asimdhp)"),
        ("Features\t: fp asimd cpuid", "no half precision listed"),
        ("flags\t\t: avx2 f16c avx512_fp16", "half precision (avx512_fp16)"),
        # These two only convert to and from float16.
        ("flags\t\t: avx2 f16c", "no half precision listed"),
        ("isa\t\t: rv64imafdcv_zvfhmin", "no half precision listed"),
    ],
)
def test_half_precision(describe, features, precision):
    assert describe([(features, 0)], [0]).splitlines()[1] == f"  {precision}"


def test_it_says_why_there_is_no_target():
    assert "none: PADDLE_KERNELS=0" in output_of(*REPORT, env={"PADDLE_KERNELS": 0})


def test_a_wrong_result_fails_it():
    result = run(sys.executable, "-c", WITH_A_FAULT)
    assert (result.returncode, "WRONG: drifting." in result.stdout) == (1, True), result.stdout


@pytest.mark.parametrize("model", ["", "missing.json"])
def test_a_model_that_is_not_there(model):
    result = run(*REPORT, model)
    assert (result.returncode, "there is no model" in result.stdout) == (2, True), result.stdout
