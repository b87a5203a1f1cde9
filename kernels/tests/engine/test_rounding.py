"""A rewrite changes the rounding, and nothing else."""

import numpy as np
import pytest
from accuracy import difference, tolerance
from model import FORMATS, Model, predict
from networks import Network


def answer(lines, x, folder, suffix="json"):
    return predict(Network(Model(x.shape, lines, format=suffix), folder).predictor(), x)[0]


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(
    "cancelling",
    [
        "1 - F.sigmoid(x @ positive(8, 8) * 100)",
        "x @ (w(8, 8) * 0 + 1 / 8) - 1",
        "x @ (w(8, 8) * 0 - 1 / 8) + x",
        "(x * (w(8) * 0 + 1) - x[:, ::-1]) @ w(8, 8)",
    ],
)
def test_an_epsilon_survives_a_sum_that_cancels(cancelling, suffix, tmp_path):
    actual = answer([cancelling, "x + 1e-8"], np.ones([3, 8], "float32"), tmp_path, suffix)
    np.testing.assert_allclose(actual, 1e-8, rtol=1e-6)


def test_a_division_is_exact(tmp_path):
    x = np.arange(1680, dtype="float32").reshape(-1, 1)
    actual = answer(["x @ (w(1, 1) * 0 + 1)", "(x / (w(1) * 0 + 41)).floor()"], x, tmp_path)
    np.testing.assert_array_equal(actual, x // 41)


@pytest.mark.parametrize("fill", [-9999, 1e20, np.inf, np.nan])
@pytest.mark.parametrize(("size", "dilation"), [(3, 1), (3, 2), (9, 1), (5, 2)])
def test_a_value_reaches_no_output_outside_its_window(size, dilation, fill, tmp_path):
    reach = size // 2 * dilation
    line = f"F.conv2d(x, w(24, 16, {size}, {size}), padding={reach}, dilation={dilation})"
    network = Network(Model([1, 16, 64, 64], [line]), tmp_path)
    predictor, x = network.predictor(), network.example()
    network.check(predictor, x)
    (clean, _), window = predict(predictor, x), slice(30 - reach, 31 + reach, dilation)
    x[0, :, 30, 30] = fill
    change = abs(predict(predictor, x)[0] - clean)
    assert not (change[..., window, window] < 1e-3).all()
    change[..., window, window] = 0
    assert change.max() < 1e-4


def test_the_judge_excuses_no_ordinary_element_for_a_huge_one():
    exact = np.array([1, 2, 3, 1e20])
    single = exact.astype("float32")
    allowed = tolerance(exact, single)
    assert not difference(single + np.float32(1e-6), single, exact, allowed)
    assert "3 of 4 differ" in difference(single + np.float32(1e-4), single, exact, allowed)
    assert "differ" in difference(single * np.float32([1, 1, np.inf, 1]), single, exact, allowed)
