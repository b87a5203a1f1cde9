"""Predictors, small enough to run under an emulator."""

import gc
from pathlib import Path

import numpy as np
import paddle
import pytest
from numpy.testing import assert_allclose
from paddle import inference
from paddle.nn import functional

IMAGE = np.random.default_rng(0).standard_normal((1, 16, 6, 6)).astype("float32")
FILTER = np.random.default_rng(1).standard_normal((16, 16, 1, 1)).astype("float32")


def export(finish, folder):
    """Save a convolution followed by `finish`. Return its files and its eager output."""
    expected = finish(functional.conv2d(paddle.to_tensor(IMAGE), paddle.to_tensor(FILTER))).numpy()
    paddle.enable_static()
    try:
        startup = paddle.static.Program()
        with paddle.static.program_guard(paddle.static.Program(), startup):
            image = paddle.static.data("image", [-1, 16, -1, -1])
            initial = paddle.nn.initializer.Assign(FILTER)
            weight = paddle.create_parameter(FILTER.shape, "float32", default_initializer=initial)
            output = finish(functional.conv2d(image, weight))
            executor = paddle.static.Executor()
            executor.run(startup)
            paddle.static.save_inference_model(str(folder / "model"), [image], [output], executor)
    finally:
        paddle.disable_static()
    return [str(folder / "model.json"), str(folder / "model.pdiparams")], expected


def check(predictor, expected):
    predictor.get_input_handle("image").copy_from_cpu(IMAGE)
    predictor.run()
    output = predictor.get_output_handle(predictor.get_output_names()[0])
    assert_allclose(output.copy_to_cpu(), expected, atol=1e-4)


def from_buffers(files):
    program, parameters = (Path(file).read_bytes() for file in files)
    config = inference.Config()
    config.set_model_buffer(program, len(program), parameters, len(parameters))
    return config


ENDINGS = {
    "nearest": lambda x: functional.interpolate(x, size=[9, 9]),
    "bilinear": lambda x: functional.interpolate(x, size=[9, 9], mode="bilinear"),
    "one column": lambda x: functional.interpolate(x, scale_factor=[1.5, 0.25], mode="bilinear"),
    "one row": lambda x: functional.interpolate(x, size=[1, 4], mode="bilinear"),
    "leaky_relu": lambda x: functional.leaky_relu(x, 0.25),
    "overhanging pool": lambda x: functional.avg_pool2d(x, 3, 2, ceil_mode=True, exclusive=False),
    "channels last": lambda x: functional.max_pool2d(x.tanh(), 2, data_format="NHWC"),
    "matrix product": lambda x: x @ x,
}


@pytest.mark.parametrize("name", ENDINGS)
def test_agrees_with_eager_mode(name, tmp_path):
    files, expected = export(ENDINGS[name], tmp_path)
    check(inference.create_predictor(inference.Config(*files)), expected)


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    def finish(x):
        return functional.sigmoid(functional.interpolate(functional.hardswish(x), scale_factor=2))

    return export(finish, tmp_path_factory.mktemp("detector"))


def test_configured_as_paddleocr_does(detector):
    files, expected = detector
    config = inference.Config(*files)
    config.disable_gpu()
    if paddle.base.core.is_compiled_with_onednn():
        config.enable_mkldnn()
        config.set_mkldnn_cache_capacity(10)
    else:
        config.disable_mkldnn()
    config.set_cpu_math_library_num_threads(2)
    config.enable_new_ir(True)
    config.enable_new_executor()
    config.set_optimization_level(3)
    config.enable_memory_optim()
    config.disable_glog_info()
    check(inference.create_predictor(config), expected)


def test_pools_and_clones(detector):
    files, expected = detector
    pool = inference.PredictorPool(inference.Config(*files), 2)
    for predictor in (pool.retrieve(0), pool.retrieve(1), pool.retrieve(0).clone()):
        check(predictor, expected)


def test_a_model_in_buffers_outlives_its_first_predictor_and_keeps_no_file(detector):
    files, expected = detector
    gc.collect()
    before = set(Path("/proc/self/fd").iterdir())
    clone = inference.create_predictor(from_buffers(files)).clone()
    gc.collect()
    check(clone.clone(), expected)
    assert set(Path("/proc/self/fd").iterdir()) <= before


@pytest.mark.parametrize("option", ["use_optimized_model", "enable_save_optim_model"])
def test_an_optimized_model_can_be_read_back(option, tmp_path):
    files, expected = export(ENDINGS["nearest"], tmp_path)
    config = inference.Config(*files)
    getattr(config, option)(True)
    check(inference.create_predictor(config), expected)
    if option == "enable_save_optim_model":
        config = inference.Config(str(tmp_path), "_optimized")
    check(inference.create_predictor(config), expected)


@pytest.mark.parametrize("index", [0, 1], ids=["model", "parameters"])
def test_a_file_that_is_cut_short_is_named(index, detector, tmp_path):
    files = list(detector[0])
    short = tmp_path / Path(files[index]).name
    short.write_bytes(Path(files[index]).read_bytes()[:-100])
    files[index] = str(short)
    with pytest.raises(ValueError, match=f"{short.name}: .*cut short"):
        inference.create_predictor(inference.Config(*files))
