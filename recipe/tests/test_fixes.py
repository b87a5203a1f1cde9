"""What the 01NN patches fix. Small enough to run under an emulator.

The official wheel fails each of these tests, except those named `test_still_`.
"""

import json
import math
import operator
import os
import subprocess
import sys

import numpy as np
import paddle
import pytest
from numpy.testing import assert_allclose
from paddle import inference, linalg
from paddle.nn import functional
from paddle.quantization.imperative.utils import fp_numpy_to_naive

IMAGE = np.random.default_rng(0).standard_normal((1, 16, 6, 6)).astype("float32")
FILTER = np.random.default_rng(1).standard_normal((16, 16, 1, 1)).astype("float32")


@pytest.mark.parametrize("shape", [[], [1], [1, 1]])
@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16", "int64"])
def test_one_element_is_a_python_number(shape, dtype):
    three = paddle.full(shape, 3, dtype)
    conversions = (float, int, complex, operator.index, math.floor)
    assert [convert(three) for convert in conversions] == [3] * len(conversions)


def test_one_element_serves_as_an_argument():
    one = paddle.to_tensor([1])
    assert "ab"[one] == "b"
    # Here C++ asks for the number, and crashes if there is none.
    assert functional.leaky_relu(paddle.to_tensor([-2.0]), one * 0.5).tolist() == [-1]


def test_paddle_converts_its_own_one_element_arrays():
    assert fp_numpy_to_naive(np.array([0.5])) == 0.5
    mesh = paddle.distributed.ProcessMesh([[0, 1], [2, 3]], dim_names=["x", "y"])
    assert mesh.get_rank_by_dim_and_process_id("x", 2) == 1
    resized = functional.interpolate(paddle.to_tensor(IMAGE), scale_factor=np.array([2.0]))
    assert resized.shape == [1, 16, 12, 12]


def test_still_refuses_several_elements():
    with pytest.raises(AssertionError, match="only one element"):
        float(paddle.ones([2]))


DECOMPOSITIONS = {
    **{name: getattr(linalg, name) for name in ("eig", "eigvals", "eigh", "eigvalsh", "svd")},
    **{name: getattr(linalg, name) for name in ("svdvals", "pinv", "matrix_rank", "cond")},
    "hermitian pinv": lambda x: linalg.pinv(x, hermitian=True),
    "hermitian rank": lambda x: linalg.matrix_rank(x, hermitian=True),
    "rank with atol": lambda x: linalg.matrix_rank(x, atol=0.1),
    "nuclear norm": lambda x: linalg.matrix_norm(x, "nuc"),
    "spectral norm": lambda x: linalg.matrix_norm(x, 2),
    "svd_lowrank": lambda x: linalg.svd_lowrank(x, q=2),
    "pca_lowrank": lambda x: linalg.pca_lowrank(x, q=2),
    "gelsy": lambda x: linalg.lstsq(x, paddle.ones_like(x)),
    "gelsd": lambda x: linalg.lstsq(x, paddle.ones_like(x), driver="gelsd"),
    "gelss": lambda x: linalg.lstsq(x, paddle.ones_like(x), driver="gelss"),
}


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("name", DECOMPOSITIONS)
def test_lapack_is_spared_non_finite_input(name, value):
    matrix = np.eye(4) + 1
    matrix[2, 1] = value
    with pytest.raises(ValueError, match="NaN or infinity"):
        DECOMPOSITIONS[name](paddle.to_tensor(matrix))


def test_still_decomposes_huge_values_and_ignores_the_other_triangle():
    huge = np.diag([3e30, 2e30]).astype("float32")
    assert_allclose(linalg.svdvals(paddle.to_tensor(huge)).numpy(), [3e30, 2e30], rtol=1e-5)
    lower = paddle.to_tensor([[2, np.nan], [1, 2]])
    assert_allclose(linalg.eigvalsh(lower).numpy(), [1, 3], rtol=1e-5)
    assert_allclose(linalg.eigh(lower.T, UPLO="U")[0].numpy(), [1, 3], rtol=1e-5)


def export(finish, folder):
    """Save a convolution followed by `finish`. Return its files and its eager output."""
    expected = finish(functional.conv2d(paddle.to_tensor(IMAGE), paddle.to_tensor(FILTER))).numpy()
    paddle.enable_static()
    try:
        startup = paddle.static.Program()
        with paddle.static.program_guard(paddle.static.Program(), startup):
            image = paddle.static.data("image", IMAGE.shape)
            initial = paddle.nn.initializer.Assign(FILTER)
            weight = paddle.create_parameter(FILTER.shape, "float32", default_initializer=initial)
            output = finish(functional.conv2d(image, weight))
            executor = paddle.static.Executor()
            executor.run(startup)
            paddle.static.save_inference_model(str(folder / "model"), [image], [output], executor)
    finally:
        paddle.disable_static()
    return [folder / "model.json", folder / "model.pdiparams"], expected


def predict(predictor):
    predictor.get_input_handle("image").copy_from_cpu(IMAGE)
    predictor.run()
    return predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu()


def assert_predicts(finish, folder):
    files, expected = export(finish, folder)
    predictor = inference.create_predictor(inference.Config(*map(str, files)))
    assert_allclose(predict(predictor), expected, atol=1e-4)


def doubled(x):
    return functional.interpolate(x, scale_factor=2)


@pytest.mark.parametrize("mode", ["nearest", "bilinear", "bicubic", "area"])
def test_predictor_resizes(mode, tmp_path):
    assert_predicts(lambda x: functional.interpolate(x, size=[9, 9], mode=mode), tmp_path)


def test_predictor_runs_leaky_relu(tmp_path):
    assert_predicts(lambda x: functional.leaky_relu(x, 0.25), tmp_path)


def test_still_predicts_without_resizing(tmp_path):
    assert_predicts(functional.relu, tmp_path)


def test_predictor_pool_and_clone_resize(tmp_path):
    files, expected = export(doubled, tmp_path)
    pool = inference.PredictorPool(inference.Config(*map(str, files)), 2)
    for predictor in (pool.retrieve(0), pool.retrieve(1), pool.retrieve(0).clone()):
        assert_allclose(predict(predictor), expected, atol=1e-4)


def test_predictor_reads_json_from_a_buffer(tmp_path):
    files, expected = export(doubled, tmp_path)
    program, parameters = (file.read_bytes() for file in files)
    config = inference.Config()
    config.set_model_buffer(program, len(program), parameters, len(parameters))
    predictor = inference.create_predictor(config)
    assert_allclose(predict(predictor), expected, atol=1e-4)
    assert_allclose(predict(predictor.clone()), expected, atol=1e-4)


def run_python(code, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    env = inherited | {name: str(value) for name, value in variables.items()}
    result = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result


STATE_AFTER_IMPORT = """
import json, logging, os, paddle
print(json.dumps({
    "threads": os.environ.get("OMP_NUM_THREADS"),
    "root logger": [logging.getLevelName(logging.root.level), len(logging.root.handlers)],
    "home": os.listdir(os.environ["HOME"]),
}))
"""


@pytest.fixture(scope="module")
def fresh_import(tmp_path_factory):
    return run_python(STATE_AFTER_IMPORT, HOME=tmp_path_factory.mktemp("home"))


def test_import_gives_no_advice(fresh_import):
    assert "ccache" not in fresh_import.stderr
    assert "AVX" not in fresh_import.stderr


def test_import_leaves_threads_alone(fresh_import):
    assert json.loads(fresh_import.stdout)["threads"] is None


def test_import_leaves_the_root_logger_alone(fresh_import):
    assert json.loads(fresh_import.stdout)["root logger"] == ["WARNING", 0]


def test_import_writes_nothing_under_home(fresh_import):
    assert json.loads(fresh_import.stdout)["home"] == []


CACHE_FOLDERS = """
import paddle
print(paddle.dataset.common.DATA_HOME)
print(paddle.jit.dy2static.utils.get_temp_dir())
print(paddle.utils.cpp_extension.get_build_directory())
"""


def test_caches_move_out_of_an_unusable_home(tmp_path):
    # Permissions would not stop root.
    (tmp_path / ".cache").touch()
    (tmp_path / "tmp").mkdir()
    folders = run_python(CACHE_FOLDERS, HOME=tmp_path, TMPDIR=tmp_path / "tmp").stdout.splitlines()
    assert [folder.startswith(str(tmp_path / "tmp")) for folder in folders] == [True] * 3
