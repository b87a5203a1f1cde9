"""What a predictor makes of its Config."""

import os
import subprocess
import sys

import pytest
from paddle import inference, nn
from paddle.base import core
from small_models import Built, Saved, answer, random

from paddle_kernels.predictor import configuration

with_onednn = pytest.mark.skipif(not core.is_compiled_with_onednn(), reason="a build without it")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """The official wheel cannot run it with oneDNN."""
    layers = (nn.Conv2D(3, 8, 3), nn.LeakyReLU(), nn.Upsample(scale_factor=2), nn.Conv2D(8, 2, 1))
    return Saved(tmp_path_factory.mktemp("model"), nn.Sequential(*layers))


def adjusted(config):
    return configuration.adjusted(config, b"", True, core)


def operators_run(config, model):
    predictor, names = inference.create_predictor(config), set()
    predictor.register_output_hook(lambda name, *_: names.add(name))
    model.check(answer(predictor, 1), 1)
    return " ".join(names)


@with_onednn
def test_float32_runs_without_onednn_and_the_config_is_left_alone(model):
    config = model.config()
    config.enable_onednn()
    config.set_cpu_math_library_num_threads(1000)
    before = config.summary(), config.pass_builder().all_passes()
    assert "onednn" not in operators_run(config, model)
    assert (config.summary(), config.pass_builder().all_passes()) == before


@with_onednn
def test_the_users_changes_to_the_passes_stay(model):
    config = model.config()
    config.pass_builder().delete_pass("fc_fuse_pass")
    config.pass_builder().append_pass("identity_op_clean_pass")
    result = adjusted(config)
    passes = result.pass_builder().all_passes()
    assert passes[-1] == "identity_op_clean_pass" and "conv_bn_fuse_pass" in passes
    assert not [name for name in passes if name == "fc_fuse_pass" or "onednn" in name]


@with_onednn
@pytest.mark.parametrize("setting", ["0", "1"])
def test_only_the_variable_gives_onednn_and_its_int8(setting, tmp_path, monkeypatch):
    monkeypatch.setenv("PADDLE_ONEDNN", setting)
    plain = Saved(tmp_path)
    config = plain.config()
    config.enable_onednn_int8()
    assert config.onednn_int8_enabled() == (setting == "1")
    assert ("onednn_op" in operators_run(config, plain)) == (setting == "1")


@pytest.mark.parametrize("has_cache_folder", [False, True])
def test_an_edited_model_is_saved_where_paddle_would_save_it(has_cache_folder, tmp_path):
    config = Built(tmp_path, lambda x, w: [x @ w, x], [-1, 8], random(8, 8)).config()
    folder = tmp_path / "cache" if has_cache_folder else tmp_path
    if has_cache_folder:
        config.set_optim_cache_dir(str(folder))
    config.enable_save_optim_model(True)
    inference.create_predictor(config)
    assert list(tmp_path.rglob("_optimized.json")) == [folder / "_optimized.json"]


def test_threads_beyond_the_usable_cores_are_dropped(model):
    config = model.config()
    config.set_cpu_math_library_num_threads(1000)
    assert adjusted(config).cpu_math_library_num_threads() <= len(os.sched_getaffinity(0))


def test_the_first_predictor_with_paddlexs_config_prints_nothing(model):
    program = """
import sys
from paddle import inference
print("imported", file=sys.stderr, flush=True)
config = inference.Config(*sys.argv[1:])
config.disable_glog_info()
config.enable_new_ir()
config.enable_new_executor()
inference.create_predictor(config)
"""
    command = [sys.executable, "-c", program, model.program, model.parameters]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stdout + result.stderr.split("imported\n")[1] == ""
