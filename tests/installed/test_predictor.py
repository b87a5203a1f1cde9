"""The predictor against eager mode. recipe/tests/test_predictor.py has the tests for any CPU."""

import pytest
from running import PROGRAMS, complete

from paddle_feedstock import FEEDSTOCK
from support import output_of

MODELS = FEEDSTOCK / "kernels/tests/engine"
OLD_FORMAT = {"FLAGS_enable_pir_api": 0}


def test_every_way_to_a_predictor_resizes(ours, tmp_path):
    complete(ours, "predictor_routes.py", "save-old", env=OLD_FORMAT, cwd=tmp_path)
    complete(ours, "predictor_routes.py", "predict", cwd=tmp_path)


def verdicts(python, folder):
    output = complete(python, "predictor_faults.py", env={"PYTHONPATH": MODELS}, cwd=folder)
    saved, agree, differ = (output.count(f"=> {end}") for end in ("is saved", "agrees", "differs"))
    assert saved == agree + differ > 0, output
    return differ / saved, output


@pytest.mark.parametrize("kernels", [1, pytest.param(0, marks=pytest.mark.heavy)])
def test_each_known_fault_is_cured(kernels, ours, tmp_path, monkeypatch):
    monkeypatch.setenv("PADDLE_KERNELS", str(kernels))
    share_wrong, output = verdicts(ours, tmp_path)
    assert share_wrong == 0, output


@pytest.mark.heavy
def test_the_wheel_has_each_known_fault(wheel, tmp_path):
    """They are why oneDNN is off. Some need its layouts for AVX-512, so a few may be missing."""
    share_wrong, output = verdicts(wheel, tmp_path)
    assert share_wrong >= 0.8, output


def test_generated_models_agree(ours):
    output_of(ours, "-B", MODELS / "agreement.py", 200, 60)


@pytest.mark.heavy
def test_a_model_from_x86_64_runs_on_aarch64(ours, arm, tmp_path):
    complete(ours, "mixed_fleet.py", "export", cwd=tmp_path)
    output = output_of(*arm, "-B", PROGRAMS / "mixed_fleet.py", "run", cwd=tmp_path)
    assert "done" in output.splitlines(), output
