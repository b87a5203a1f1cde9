"""Predictors, small enough to run under an emulator."""

import gc
import os
import subprocess
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import paddle
import pytest
from numpy.testing import assert_allclose
from paddle import inference
from paddle.nn import functional

IMAGE = np.random.default_rng(0).standard_normal((1, 16, 6, 6)).astype("float32")
FILTER = np.random.default_rng(1).standard_normal((16, 16, 1, 1)).astype("float32")
with_guard = pytest.mark.skipif(
    not find_spec("paddle_kernels"), reason="a build from recipe/ alone is a plain Paddle"
)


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


def files_in_memory(listing):
    return listing.count("paddle-model")


def own_files():
    return " ".join(str(link.resolve()) for link in Path("/proc/self/fd").iterdir())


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


@with_guard
def test_a_model_in_buffers_lives_as_long_as_its_predictors(detector):
    files, expected = detector
    gc.collect()
    before = files_in_memory(own_files())
    clone = inference.create_predictor(from_buffers(files)).clone()
    gc.collect()
    check(clone.clone(), expected)
    assert files_in_memory(own_files()) == before + 2
    del clone
    gc.collect()
    assert files_in_memory(own_files()) == before


@with_guard
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_children_neither_remove_nor_inherit_a_model_in_buffers(detector):
    files, expected = detector
    predictor = inference.create_predictor(from_buffers(files))
    if not (child := os.fork()):
        # This is what a normal exit would clean up.
        import_module("paddle_kernels.predictor.making").origin_of.clear()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
    check(predictor.clone(), expected)

    listing = subprocess.check_output(["ls", "-l", "/proc/self/fd"], close_fds=False, text=True)
    assert files_in_memory(listing) == 0 < files_in_memory(own_files())


@pytest.mark.parametrize("option", ["use_optimized_model", "enable_save_optim_model"])
def test_an_optimized_model_can_be_read_back(option, tmp_path):
    files, expected = export(ENDINGS["nearest"], tmp_path)
    config = inference.Config(*files)
    getattr(config, option)(True)
    check(inference.create_predictor(config), expected)
    if option == "enable_save_optim_model":
        config = inference.Config(str(tmp_path), "_optimized")
    check(inference.create_predictor(config), expected)


@pytest.mark.parametrize("text", ['{"program": {"regions": [', "{}"], ids=["cut off", "empty"])
def test_a_damaged_model_gets_paddles_own_error(text, detector, tmp_path):
    (_, parameters), _ = detector
    (tmp_path / "model.json").write_text(text)
    with pytest.raises((RuntimeError, ValueError), match=r"Invalid model file|json\.exception"):
        inference.create_predictor(inference.Config(str(tmp_path / "model.json"), parameters))
