import math
import operator

import numpy as np
import paddle
from numpy.testing import assert_allclose, assert_array_equal
from paddle.nn import functional

from checks import as_graph, raises


def truth_of_a_tensor():
    for dtype in ("float16", "bfloat16", "float32", "float64", "complex64"):
        for value in (-1.0, float("nan"), -0.0, 0.0, 2.0):
            assert bool(paddle.to_tensor([value]).astype(dtype)) is bool(value), (dtype, value)


def one_element_as_a_number():
    for shape in ([], [1], [1, 1]):
        for dtype in ("float32", "float64", "float16", "bfloat16", "int64"):
            three = paddle.full(shape, 3, dtype)
            for convert in (float, int, complex, operator.index, math.floor):
                assert convert(three) == 3
    assert "ab"[paddle.to_tensor([1])] == "b"
    with raises(AssertionError, "only one element"):
        float(paddle.ones([2]))


def values_of_every_type():
    for dtype in ("float8_e4m3fn", "float8_e5m2", "bfloat16"):
        value = paddle.to_tensor(-1.5).astype(dtype)
        assert (float(value), int(value), complex(value), value.tolist()) == (-1.5, -1, -1.5, -1.5)
    assert complex(paddle.to_tensor(0.1, "float64")) == 0.1
    assert complex(paddle.to_tensor(2**40 + 1)) == 2**40 + 1


def double_operands():
    operators = (operator.mul, operator.truediv, operator.pow, operator.add, operator.sub)
    for dtype in ("float64", "complex128"):
        three = paddle.full([1], 3, dtype)
        for operate in operators:
            assert_allclose(operate(three, 0.1j).numpy(), operate(3, 0.1j), rtol=1e-14)
            assert_allclose(operate(0.1j, three).numpy(), operate(0.1j, 3), rtol=1e-14)
    assert paddle.to_tensor(np.array(0.1j)) == 0.1j
    assert (paddle.ones([1]) * 0.1j).dtype == paddle.complex64

    def polynomial(x):
        return (0.3 - x * 0.1j) / 0.7 + 0.1**x + 0.1

    result = as_graph(polynomial)(paddle.full([1], 3, "float64"))
    assert_allclose(result.numpy(), polynomial(3), rtol=1e-14)


def arrays_as_numbers():
    image = paddle.randn([1, 4, 3, 3])
    for call in (
        lambda value: functional.leaky_relu(image, value),
        lambda value: functional.elu_(image.clone(), value),
        lambda value: functional.hardtanh(image, -1.0, value),
        lambda value: functional.softplus(image, beta=value),
        lambda value: paddle.nn.BatchNorm2D(4, momentum=value)(image),
        lambda value: functional.smooth_l1_loss(image, -image, delta=value),
    ):
        assert_array_equal(call(np.array([0.5])).numpy(), call(0.5).numpy())
    assert functional.leaky_relu(-paddle.ones([1]), paddle.to_tensor([0.5])).tolist() == [-0.5]
    with raises(ValueError, "size 1"):
        functional.leaky_relu(image, np.array([0.5, 0.5]))


def double_powers():
    x = paddle.to_tensor([3.0, 1e10], "float64", stop_gradient=False)
    power = paddle.pow(x, 0.1)
    power.sum().backward()
    assert_allclose(power.numpy(), x.numpy() ** 0.1, rtol=1e-14)
    assert_allclose(x.grad.numpy(), 0.1 * x.numpy() ** -0.9, rtol=1e-14)
    assert_allclose((paddle.to_tensor(np.array(3j)) ** 0.1).numpy(), 3j**0.1, rtol=1e-14)


def float16_underflow():
    tiny = 10.0 ** np.arange(-44, -9, 0.25)
    for dtype in ("float32", "float64", "bfloat16", "complex64"):
        halves = paddle.to_tensor([*tiny, *-tiny, 0.5]).astype(dtype).astype("float16")
        assert halves.tolist() == [0] * 2 * len(tiny) + [0.5]
    one = paddle.ones([1], "float16")
    for zero in (
        paddle.full([1], 3e-24, "float16"),
        paddle.full_like(one, 3e-24),
        one.clone().fill_(3e-24),
        one * 3e-24,
        paddle.exp(one * -54),
    ):
        assert zero.tolist() == [0]


def views_after_a_change_of_type():
    values = [3, 5, 7, 9, 11, 13]
    for dtype, name, arguments in (
        ("int32", "cast", ["float32"]),
        ("float32", "less_than", [paddle.full([2, 3], 7.0)]),
        ("int32", "equal", [paddle.full([2, 3], 7, "int32")]),
        ("float32", "logical_and", [paddle.zeros([2, 3])]),
        ("int32", "divide", [paddle.full([2, 3], 2, "int32")]),
        ("int32", "log", []),
        ("complex64", "abs", []),
    ):
        whole = paddle.to_tensor(values, dtype)
        view = whole.reshape([2, 3])
        expected = getattr(view, name)(*arguments)
        getattr(view, f"{name}_")(*arguments)
        assert (view.dtype, view.tolist()) == (expected.dtype, expected.tolist())
        assert whole.tolist() == values, name

    weight = paddle.to_tensor([1.0, 2.0], stop_gradient=False)
    twice = weight * 2
    twice.reshape([2, 1]).cast_("float64").square().sum().backward()
    assert (twice.tolist(), weight.grad.tolist()) == ([2, 4], [8, 16])

    # If the type stays, a view is still written through.
    mask, numbers = paddle.ones([2, 2], "bool"), paddle.ones([2, 2])
    mask[0].logical_not_()
    numbers[0].cast_("float32").divide_(paddle.full([2], 2.0))
    assert mask.tolist() == [[False, False], [True, True]]
    assert numbers.tolist() == [[0.5, 0.5], [1, 1]]
