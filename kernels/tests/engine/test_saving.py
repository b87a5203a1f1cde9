"""No program that a predictor writes or gives away holds the engine's operator."""

import numpy as np
import pytest
from model import FORMATS, Model, configure, predict
from paddle import inference
from paddle.base import core

from paddle_kernels.predictor.model_files import raw

OPERATOR = "paddle_kernels_subgraph"
IMAGE = np.ones([1, 3, 8, 8], "float32")


def saved(folder, suffix):
    model = Model(IMAGE.shape, ["F.conv2d(x, w(4, 3, 3, 3))", "F.relu(x)"], format=suffix)
    return model.save(folder / "model")


def uses_engine(predictor):
    names = []
    predictor.register_output_hook(lambda name, *_: names.append(name))
    predict(predictor, IMAGE)
    return OPERATOR in " ".join(names)


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(
    "option", ["enable_save_optim_model", "use_optimized_model", "switch_ir_debug"]
)
def test_files(option, suffix, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = saved(tmp_path, suffix)
    config = configure(files)
    assert uses_engine(inference.create_predictor(config))
    getattr(config, option)(True)
    predict(inference.create_predictor(config).clone(), IMAGE)
    written = {path for path in tmp_path.rglob("*") if path.is_file()}
    assert written > set(files) or option != "enable_save_optim_model"
    assert not [path for path in written if OPERATOR.encode() in path.read_bytes()]


def test_the_older_predictors_program(tmp_path):
    predictor = core.create_paddle_predictor(configure(saved(tmp_path, "pdmodel")))
    for source in (predictor, predictor.clone()):
        for program in (raw(source.get_serialized_program), source.program().serialize_to_string()):
            assert b"conv2d" in program and OPERATOR.encode() not in program
