"""The predictor against eager mode. recipe/tests/test_predictor.py has the tests for any CPU."""

import re

import pytest
from running import PROGRAMS, complete

from support import output_of

OLD_FORMAT = {"FLAGS_enable_pir_api": 0}


def test_every_way_to_a_predictor_resizes(ours, tmp_path):
    complete(ours, "predictor_routes.py", "save-old", env=OLD_FORMAT, cwd=tmp_path)
    complete(ours, "predictor_routes.py", "predict", cwd=tmp_path)


def verdicts(python, folder):
    output = complete(python, "predictor_faults.py", cwd=folder)
    return set(re.findall(r" => (agrees|differs|is unjudged)", output)), output


def test_each_known_fault_is_cured(ours, tmp_path):
    found, output = verdicts(ours, tmp_path)
    assert found == {"agrees"}, output


@pytest.mark.heavy
def test_the_wheel_has_each_known_fault(wheel, tmp_path):
    """They are why oneDNN is off. Some need its layouts for AVX-512, so a few may be missing."""
    _, output = verdicts(wheel, tmp_path)
    assert output.count("=> differs") >= 0.8 * output.count("=>") > 0, output


@pytest.mark.parametrize(
    ("first", "count", "env"),
    [
        pytest.param(0, 100, {}, id="JSON"),
        pytest.param(300, 60, OLD_FORMAT, id="old format"),
    ],
)
def test_generated_models_agree(ours, first, count, env, tmp_path):
    output = complete(ours, "predictor_agreement.py", first, count, env=env, cwd=tmp_path)
    agree, disagree = map(int, re.search(r"(\d+) agree, (\d+) disagree", output).groups())
    assert disagree == 0, output
    # Paddle 3.3 can no longer save many operators in the old format.
    assert agree >= (0.4 if env == OLD_FORMAT else 0.9) * count, output


def test_a_model_from_x86_64_runs_on_aarch64(ours, arm, tmp_path):
    complete(ours, "mixed_fleet.py", "export", cwd=tmp_path)
    output = output_of(*arm, "-B", PROGRAMS / "mixed_fleet.py", "run", cwd=tmp_path)
    assert "done" in output.splitlines(), output
