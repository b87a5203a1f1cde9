"""What the engine refuses, the same model answers without it."""

import os

import numpy as np
import paddle
import pytest
from paddle import inference
from paddle.base import core
from small_models import Built, ask, assert_close, old_product, output, random, read, record

X, W = random(3, 8), random(8, 8)
# The models declare two axes.
CUBE = random(2, 3, 8)


@pytest.fixture(params=["json", "pdmodel"])
def model(request, tmp_path):
    if request.param == "json":
        return Built(tmp_path, lambda x, w: [x @ w], [-1, 8], W)
    return old_product(tmp_path, W)


def watched(predictor):
    """A list that gets the names of the operators that run."""
    names = []
    predictor.register_output_hook(lambda name, *_: names.append(name))
    return names


def answers_with(predictor, names, x, weight=W):
    names.clear()
    assert_close(ask(predictor, x), x @ weight)
    return "the engine" if any("paddle_kernels" in name for name in names) else names and "Paddle"


@pytest.mark.parametrize("in_buffers", [False, True])
def test_other_axes_get_paddles_answer_and_the_next_run_the_engines(in_buffers, model):
    first = inference.create_predictor(model.config(in_buffers))
    model.program.unlink()
    model.parameters.unlink()
    for predictor in (first, first.clone()):
        names, handle = watched(predictor), output(predictor)
        for x, runner in ((CUBE, "Paddle"), (X, "the engine")) * 2:
            assert answers_with(predictor, names, x) == runner
            assert handle.shape() == list(x.shape)
            assert_close(handle.copy_to_cpu(), x @ W)


def test_a_run_that_brings_its_inputs(model):
    predictor = model.predictor()
    for x in (CUBE, X):
        assert_close(predictor.run([paddle.to_tensor(x)])[0].numpy(), x @ W)


def test_the_older_kind_of_predictor(model):
    predictor = core.create_paddle_predictor(model.config()).clone()
    predictor.get_input_tensor("x").copy_from_cpu(CUBE)
    predictor.zero_copy_run()
    result = predictor.get_output_tensor(predictor.get_output_names()[0])
    assert_close(result.copy_to_cpu(), CUBE @ W)


def test_copy_tensor_takes_the_fallbacks_output(model):
    first, second = model.predictor(), model.predictor()
    ask(first, CUBE)
    core.copy_tensor(second.get_input_handle("x"), output(first))
    second.run()
    assert_close(read(second), CUBE @ W @ W)


def test_what_paddle_refuses_too_gets_both_reasons(model):
    predictor = model.predictor()
    with pytest.raises(ValueError, match=r"(?s)\(at .*paddle/.*cannot run on these inputs"):
        ask(predictor, random(3, 7))
    assert_close(ask(predictor, X), X @ W)


def test_a_parameter_can_be_read_and_written_through_its_handle(model):
    predictor = model.predictor()
    clone, names = predictor.clone(), watched(predictor)
    weight = predictor.get_input_handle("w0")
    assert_close(weight.copy_to_cpu(), W)
    assert answers_with(predictor, names, X) == "the engine"
    weight.copy_from_cpu(W * 2)
    assert answers_with(predictor, names, X, W * 2) == "Paddle"
    # As in Paddle, the clones of a .pdmodel have their parameters in common.
    assert_close(ask(clone, X), X @ W * (2 if model.program.suffix == ".pdmodel" else 1))


def test_the_fallback_sees_a_written_parameter_that_paddle_keeps(tmp_path):
    model = Built(tmp_path, lambda x, w, b: [paddle.copysign(x @ w, b)], [-1, 8], W, random(8))
    predictor, ones = model.predictor(), np.ones(8, "float32")
    predictor.get_input_handle("w1").copy_from_cpu(ones)
    for x in (X, CUBE):
        assert_close(ask(predictor, x), abs(x @ W))


def test_the_fallback_never_takes_weights_that_were_written_later(model):
    predictor = model.predictor()
    model.parameters.write_bytes(record(W * 2))
    os.utime(model.parameters, (0, 0))
    with pytest.raises(RuntimeError, match="overwritten"):
        ask(predictor, CUBE)
    assert_close(ask(predictor, X), X @ W)
