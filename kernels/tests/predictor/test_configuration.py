"""What a predictor makes of its Config."""

import os

import paddle
import pytest
from paddle import inference, nn
from paddle.base import core
from small_models import Saved, answer

from paddle_kernels.predictor.configuration import make_runnable

with_onednn = pytest.mark.skipif(not core.is_compiled_with_onednn(), reason="a build without it")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """The official wheel cannot run it with oneDNN."""
    layers = (nn.Conv2D(3, 8, 3), nn.LeakyReLU(), nn.Upsample(scale_factor=2), nn.Conv2D(8, 2, 1))
    return Saved(tmp_path_factory.mktemp("model"), nn.Sequential(*layers))


def adjusted(config):
    copy = inference.Config(config)
    make_runnable(copy, core)
    return copy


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
@pytest.mark.parametrize("precision", ["int8", "bfloat16"])
def test_low_precision_keeps_onednn_and_still_resizes(precision, model):
    config = model.config()
    if precision == "int8":
        config.enable_onednn_int8()
    else:
        # Config.enable_onednn_bfloat16 adds this pass only on a CPU with AVX-512.
        config.pass_builder().append_pass("cpu_bfloat16_pass")
    assert "onednn_op" in operators_run(config, model)


@with_onednn
def test_a_variable_gives_upstreams_onednn(tmp_path, monkeypatch):
    monkeypatch.setenv("PADDLE_ONEDNN", "1")
    plain = Saved(tmp_path)
    assert "onednn_op" in operators_run(plain.config(), plain)


def test_threads_beyond_the_usable_cores_are_dropped(model):
    config = model.config()
    config.set_cpu_math_library_num_threads(1000)
    assert adjusted(config).cpu_math_library_num_threads() <= len(os.sched_getaffinity(0))


HEADER = '"base_code": {"magic": "pir", "trainable": true, "version": 1}'


@pytest.mark.parametrize("is_int8", [False, True][: 1 + core.is_compiled_with_onednn()])
@pytest.mark.parametrize("rest", ['{"regions": [{"#": "region_0"}]}}', '{"regions": [', "3}"])
def test_a_damaged_model_gets_paddles_own_error(rest, is_int8, model, tmp_path):
    (tmp_path / "model.json").write_text(f'{{{HEADER}, "program": {rest}')
    config = inference.Config(str(tmp_path / "model.json"), str(model.parameters))
    if is_int8:
        config.enable_onednn_int8()
    with pytest.raises((RuntimeError, ValueError)) as failure:
        paddle.inference.create_predictor(config)
    assert failure.traceback[-1].name in ("creating", "wrapper")
