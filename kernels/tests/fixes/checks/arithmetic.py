import itertools
import signal

import numpy as np
import paddle
from numpy.testing import assert_allclose, assert_array_equal
from paddle import linalg
from paddle.nn import functional

from checks import as_graph, raises

RANDOM = np.random.default_rng(0)


def softmax_cut_off():
    shapes = ((3, 5, 2), (2, 70, 66))
    for dtype, shape, axis in itertools.product(("float32", "float64"), shapes, (1, -1)):
        values = RANDOM.uniform(-150, 50, shape).astype(dtype)
        values[0] /= 100
        values[1, 1, 1] = -np.inf
        shifted = values.astype("float64") - values.max(axis, keepdims=True)
        logs = shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))
        close = {"rtol": 2e-5 if dtype == "float32" else 1e-12, "atol": 1e-37}
        x = paddle.to_tensor(values, stop_gradient=False)
        assert_allclose(functional.softmax(x, axis).numpy(), np.exp(logs), **close)
        assert_allclose(functional.softmax_(x * 1, axis).numpy(), np.exp(logs), **close)

        close["atol"] = close["rtol"]
        result = functional.log_softmax(x, axis)
        assert_allclose(result.numpy(), logs, **close)
        (slope,) = paddle.grad(result, x)
        assert_allclose(slope.numpy(), 1 - np.exp(logs) * shape[axis], **close)

        labels = np.zeros_like(values.argmax(axis, keepdims=True))
        weights = np.zeros_like(values)
        np.put_along_axis(weights, labels, 1, axis)
        losses = -np.take_along_axis(logs, labels, axis)
        for target, soft in ((labels, False), (labels.astype("int32"), False), (weights, True)):
            options = {"soft_label": soft, "axis": axis, "reduction": "none"}
            loss = functional.cross_entropy(x, paddle.to_tensor(target), **options)
            assert_allclose(loss.numpy(), losses, **close)

    far = paddle.to_tensor([[0.0, -200.0], [0.0, -300.0]])
    assert functional.cross_entropy(far, paddle.to_tensor([1, -100]), reduction="sum").item() == 200
    assert as_graph(functional.log_softmax)(far).tolist() == far.tolist()
    long = paddle.to_tensor(np.resize(np.float32([0.1, 0.7]), (300_000, 2)).reshape(-1, 3))
    assert_allclose(functional.softmax(long, 0).numpy().sum(0, "float64"), 1, rtol=1e-5)


def integer_products():
    signal.alarm(20)
    shapes = [((3, 4), (4, 5)), ((4,), (4,)), ((4,), (2, 4, 5)), ((2, 3, 4), (4,))]
    shapes += [((2, 3, 4), (4, 5)), ((3, 4), (2, 4, 1)), ((2, 2, 3, 4), (2, 2, 4, 5))]
    shapes += [((1, 3, 4), (2, 4, 5)), ((2, 1, 3, 4), (5, 4, 6)), ((3, 1, 1, 4), (2, 4, 1))]
    limits = (("int32", 2**31), ("int64", 2**55), ("int32", 9), ("int64", 9))
    flags = list(itertools.product((False, True), repeat=2))
    for pair, (dtype, limit), transposed in itertools.product(shapes, limits, flags):
        a, b = (RANDOM.integers(-limit, limit, shape, dtype) for shape in pair)
        operands = (
            paddle.to_tensor(x.swapaxes(-1, -2).copy() if flag and x.ndim > 1 else x)
            for x, flag in zip((a, b), transposed, strict=True)
        )
        assert_array_equal(paddle.matmul(*operands, *transposed).numpy(), a @ b, strict=True)
    for left, right in (([2, 3], [4, 5]), ([2, 3, 4], [3, 4, 5])):
        with raises(ValueError, ""):
            paddle.full(left, 2**30, "int64") @ paddle.ones(right, "int64")


def mixed_products():
    whole, halves = paddle.to_tensor([[3, 1]], "int32"), np.float32([[0.5], [0.25]])
    assert (whole @ paddle.to_tensor(halves)).item() == (whole @ halves).item() == 1.75
    assert (whole @ paddle.to_tensor([2**33, 1])).item() == 3 * 2**33 + 1
    assert paddle.matmul(paddle.to_tensor(halves.T), whole.T).item() == 1.75


def non_finite_matrices():
    signal.alarm(20)
    names = ("eig", "eigvals", "eigh", "eigvalsh", "svd", "svdvals", "pinv", "matrix_rank", "cond")
    calls = [
        *(getattr(linalg, name) for name in names),
        lambda x: linalg.pinv(x, hermitian=True),
        lambda x: linalg.matrix_rank(x, hermitian=True),
        lambda x: linalg.matrix_rank(x, atol=0.1),
        lambda x: linalg.matrix_norm(x, "nuc"),
        lambda x: linalg.svd_lowrank(x, q=2),
        lambda x: linalg.eig(x.astype("complex64")),
        lambda x: linalg.lstsq(x, paddle.ones_like(x)),
        lambda x: linalg.lstsq(x, paddle.ones_like(x), driver="gelsd"),
        as_graph(linalg.svd),
    ]
    for call, value in itertools.product(calls, (np.nan, np.inf)):
        matrix = np.eye(4) + 1
        matrix[2, 1] = value
        with raises(ValueError, "NaN or infinity"):
            call(paddle.to_tensor(matrix))
    ones = paddle.ones([40, 40])
    for driver in ("gelsy", "gelsd", "gelss"):
        solution = linalg.lstsq(ones + paddle.eye(40), ones * np.nan, driver=driver)[0]
        assert solution.isnan().all()
    huge = paddle.to_tensor([[3e30, 0], [0, 2e30]])
    assert_allclose(linalg.svdvals(huge).numpy(), [3e30, 2e30], rtol=1e-5)
    # Only one triangle is read.
    lower = paddle.to_tensor([[2, np.nan], [1, 2]])
    assert_allclose(linalg.eigvalsh(lower).numpy(), [1, 3], rtol=1e-5)
    assert_allclose(linalg.eigh(lower.T, UPLO="U")[0].numpy(), [1, 3], rtol=1e-5)
