"""What the 01NN patches fix in computations. Small enough to run under an emulator.

The official wheel fails each of these tests, except those named `test_still_`.
"""

import math
import operator

import numpy as np
import paddle
import pytest
from numpy.testing import assert_allclose
from paddle import linalg
from paddle.nn import functional
from paddle.quantization.imperative.utils import fp_numpy_to_naive

IMAGE = np.random.default_rng(0).standard_normal((1, 16, 6, 6)).astype("float32")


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


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "complex64"])
def test_any_number_but_zero_is_true(dtype):
    numbers = paddle.to_tensor([-1, -0.0, 0, np.nan, 2]).astype(dtype)
    assert [bool(number) for number in numbers] == [True, False, False, True, True]
    assert paddle.to_tensor(-1)


def test_complex_keeps_double_precision():
    assert complex(paddle.to_tensor(0.1, dtype="float64")) == 0.1
    assert complex(paddle.to_tensor(2**40 + 1)) == 2**40 + 1


SCALAR_ARGUMENTS = {
    "leaky_relu": functional.leaky_relu,
    "in place": lambda x, value: functional.elu_(x.clone(), value),
    "second of two": lambda x, value: functional.hardtanh(x, -1.0, value),
    "keyword": lambda x, value: functional.softplus(x, beta=value),
    "layer": lambda x, value: paddle.nn.BatchNorm2D(16, momentum=value)(x),
    "loss": lambda x, value: functional.smooth_l1_loss(x, -x, delta=value),
}


@pytest.mark.parametrize("name", SCALAR_ARGUMENTS)
def test_an_array_of_one_element_serves_as_a_scalar(name):
    call, image = SCALAR_ARGUMENTS[name], paddle.to_tensor(IMAGE)
    assert_allclose(call(image, np.array([0.5])).numpy(), call(image, 0.5).numpy())


def test_a_longer_array_is_refused_as_a_scalar():
    with pytest.raises(ValueError, match="size 1"):
        functional.leaky_relu(paddle.ones([2]), np.array([0.5, 0.5]))


@pytest.mark.parametrize(
    ("dtype", "name", "argument"),
    [
        ("int32", "cast", "float32"),
        ("float32", "less_than", 7),
        ("int32", "equal", 7),
        ("float32", "logical_and", 0),
        ("int32", "divide", 2),
        ("int32", "log", None),
        ("complex64", "abs", None),
    ],
)
def test_a_change_of_type_in_place_spares_other_views(dtype, name, argument):
    values = [3, 5, 7, 9, 11, 13]
    whole = paddle.to_tensor(values, dtype)
    view = whole.reshape([2, 3])
    if isinstance(argument, int):
        argument = paddle.full([2, 3], argument, dtype)
    arguments = [] if argument is None else [argument]
    expected = getattr(view, name)(*arguments)
    getattr(view, f"{name}_")(*arguments)
    assert (view.dtype, view.tolist()) == (expected.dtype, expected.tolist())
    assert whole.tolist() == values


def test_still_keeps_the_gradient_through_a_cast_in_place():
    weight = paddle.to_tensor([1.0, 2.0], stop_gradient=False)
    twice = weight * 2
    column = twice.reshape([2, 1]).cast_("float64")
    column.square().sum().backward()
    assert (twice.tolist(), weight.grad.tolist()) == ([2, 4], [8, 16])


def test_still_writes_through_a_view_if_the_type_stays():
    mask, numbers = paddle.ones([2, 2], "bool"), paddle.ones([2, 2])
    mask[0].logical_not_()
    numbers[0].cast_("float32").divide_(paddle.full([2], 2.0))
    assert mask.tolist() == [[False, False], [True, True]]
    assert numbers.tolist() == [[0.5, 0.5], [1, 1]]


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
