"""A model that the engine cannot prepare, and inputs that a model cannot take."""

import json

import numpy as np
import pytest
from model import FORMATS, Model, configure, predict
from networks import Network
from paddle import inference

from paddle_kernels import engine
from paddle_kernels.engine.serialization import Serializer

LINES = [
    "F.relu(F.conv2d(x, w(8, 3, 3, 3), w(8)))",
    "F.interpolate(F.conv2d(x, w(8, 8, 2, 2), stride=2), scale_factor=2) + x",
    "F.linear(x.mean([2, 3]), w(8, 5), w(5))",
]
# Each input, and words that its error must have.
BAD_INPUTS = {
    "other channels": (np.ones([1, 4, 10, 10], "float32"), "conv2d.*channels"),
    "too few axes": (np.ones([3, 10, 10], "float32"), "4 axes"),
    "too many axes": (np.ones([1, 1, 3, 10, 10], "float32"), "4 axes"),
    "smaller than a filter": (np.ones([1, 3, 1, 1], "float32"), "conv2d"),
    "sizes that do not meet": (np.ones([1, 3, 11, 11], "float32"), "add"),
    "doubles": (np.ones([1, 3, 10, 10], "float64"), "an input is float64"),
    "bytes": (np.ones([1, 3, 10, 10], "uint8"), "an input is uint8"),
}


@pytest.fixture(scope="module", params=FORMATS)
def network(request, tmp_path_factory):
    model = Model([1, 3, 10, 10], LINES, [0, 2, 3], format=request.param)
    return Network(model, tmp_path_factory.mktemp("model"))


@pytest.mark.parametrize("name", BAD_INPUTS)
def test_a_bad_input_is_named_and_the_next_run_works(network, name):
    (x, words), predictor = BAD_INPUTS[name], network.predictor()
    # The first run of an executor differs from its later ones.
    for side in (10, 12):
        with pytest.raises((ValueError, NotImplementedError), match=words):
            predict(predictor, x)
        network.check(predictor, network.example([2, 3, side, side]))


def test_a_run_without_an_input_is_refused_and_the_next_works(network):
    predictor = network.predictor()
    with pytest.raises((ValueError, RuntimeError), match="input"):
        predictor.run()
    network.check(predictor, network.example())


def test_a_larger_shape_without_its_data_is_refused(network):
    predictor = network.predictor()
    network.check(predictor, network.example())
    predictor.get_input_handle("x").reshape([64, 3, 500, 500])
    with pytest.raises(ValueError, match="Fill it again"):
        predictor.run()
    network.check(predictor, network.example())


def out_of_memory(*arguments):
    raise MemoryError


@pytest.mark.parametrize(
    ("encode", "cause"), [(out_of_memory, "MemoryError"), (lambda *_: bytes(12), "cut short")]
)
def test_a_model_that_cannot_be_prepared_runs_in_paddle_with_one_warning(
    network, monkeypatch, caplog, encode, cause
):
    program, parameters = network.files
    assert engine.rewrite(program.read_bytes(), parameters, 1)
    assert not caplog.records
    monkeypatch.setattr(Serializer, "encode", encode)
    predictor = inference.create_predictor(configure(network.files))
    for one in (predictor, predictor.clone()):
        network.check(one, network.example())
    (warning,) = caplog.records
    assert warning.levelname == "WARNING" and cause in warning.getMessage()


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_model_with_nothing_for_the_engine_runs_in_paddle(suffix, tmp_path):
    model = Model([1, 2, 4, 4, 4], ["F.elu(x) + w(4)"], format=suffix)
    network = Network(model, tmp_path)
    program, parameters = network.files
    assert engine.rewrite(program.read_bytes(), parameters, 1) is None
    network.check(inference.create_predictor(configure(network.files)), network.example())


def test_parameters_that_are_cut_short_get_an_error(network, tmp_path):
    program, parameters = network.files
    short = tmp_path / "short.pdiparams"
    short.write_bytes(parameters.read_bytes()[:700])
    with pytest.raises((ValueError, RuntimeError)):
        inference.create_predictor(configure([program, short]))


def without_a_point(text):
    return int(float(text)) if float(text).is_integer() else float(text)


@pytest.mark.parametrize("spelling", [{"parse_int": float}, {"parse_float": without_a_point}])
def test_json_whose_whole_numbers_are_spelled_otherwise_gives_the_same(spelling, tmp_path):
    lines = [*LINES, "(x * 2 + 1).clip(0, 3)", "F.leaky_relu(x, 1.0)"]
    network = Network(Model([1, 3, 10, 10], lines, [0, 2, 3]), tmp_path)
    program, parameters = network.files
    program.write_text(json.dumps(json.loads(program.read_text(), **spelling)))
    assert engine.rewrite(program.read_bytes(), parameters, 1)
    network.check(inference.create_predictor(configure(network.files)), network.example())


def test_a_subgraph_can_follow_a_pool_that_paddle_keeps(tmp_path):
    lines = ["F.max_pool2d(x, 3, [3, 1], 1, ceil_mode=True)", "F.conv2d(x, w(4, 4, 1, 1))"]
    network = Network(Model([4, 4, 4, 4], lines), tmp_path)
    program, parameters = network.files
    assert [one.kind for one in engine.partition(program.read_bytes(), parameters).left] == [
        "pool2d"
    ]
    network.check(network.predictor(), network.example())


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_squeeze_of_a_dynamic_axis_keeps_it_unless_its_size_is_1(suffix, tmp_path):
    lines = ["F.conv2d(x, w(4, 3, 1, 1))", "x.squeeze(0)", "paddle.matmul(x, x, False, True)"]
    network = Network(Model([1, 3, 6, 5], lines, [0], format=suffix), tmp_path)
    predictor = network.predictor()
    for batch in (1, 3):
        network.check(predictor, network.example([batch, 3, 6, 5]))


@pytest.mark.parametrize("depth", [2, 3, 6])
def test_a_strided_window_may_be_deeper_than_its_volume(depth, tmp_path):
    """Paddle's division truncates, so two frames give one, and not none."""
    model = Model([1, 2, 6, 5, 5], ["F.conv3d(x, w(4, 2, 3, 3, 3), stride=2)"], [2])
    predictor = inference.create_predictor(configure(model.save(tmp_path / "model")))
    x = np.random.default_rng(0).standard_normal([1, 2, depth, 5, 5], "float32")
    (output, _), expected = predict(predictor, x), model.exact_values([x, x])[-1]
    assert output.shape == expected.shape == (1, 4, max(depth // 3, 1), 2, 2)
    np.testing.assert_allclose(output, expected, atol=1e-5)
