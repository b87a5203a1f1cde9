"""Paddle computes the right values. Small enough to run under an emulator."""

import numpy as np
import paddle
import pytest
from numpy.testing import assert_allclose, assert_array_equal

RANDOM = np.random.default_rng(0)
MATRIX = RANDOM.standard_normal((24, 16))


def test_run_check(capsys):
    paddle.utils.run_check()
    assert "PaddlePaddle is installed successfully" in capsys.readouterr().out


def test_qr_round_trip():
    q, r = (factor.numpy() for factor in paddle.linalg.qr(paddle.to_tensor(MATRIX)))
    assert_allclose(q @ r, MATRIX, atol=1e-12)
    assert_allclose(q.T @ q, np.eye(16), atol=1e-12)
    assert_array_equal(r, np.triu(r))


# QR never loads LAPACK. The next three do.
def test_svd():
    u, s, vh = (factor.numpy() for factor in paddle.linalg.svd(paddle.to_tensor(MATRIX)))
    assert_allclose(s, np.linalg.svd(MATRIX, compute_uv=False))
    assert_allclose(u * s @ vh, MATRIX, atol=1e-12)


def test_eigh():
    symmetric = MATRIX.T @ MATRIX
    values, vectors = (part.numpy() for part in paddle.linalg.eigh(paddle.to_tensor(symmetric)))
    assert_allclose(values, np.linalg.eigvalsh(symmetric))
    assert_allclose(symmetric @ vectors, vectors * values, atol=1e-10)


def test_lstsq():
    targets = RANDOM.standard_normal((24, 3))
    solution = paddle.linalg.lstsq(paddle.to_tensor(MATRIX), paddle.to_tensor(targets))[0]
    assert_allclose(solution.numpy(), np.linalg.lstsq(MATRIX, targets, rcond=None)[0])


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
def test_matmul(dtype):
    tensor = paddle.to_tensor(MATRIX.astype(dtype))
    # einsum uses no BLAS, so a faulty one cannot agree with itself.
    assert_allclose((tensor.T @ tensor).numpy(), np.einsum("ki,kj", MATRIX, MATRIX), atol=1e-4)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("ours", "reference"),
    [
        (paddle.exp, np.exp),
        (paddle.log, np.log),
        (paddle.sin, np.sin),
        (paddle.cos, np.cos),
        (paddle.tanh, np.tanh),
        (paddle.nn.functional.sigmoid, lambda x: 1 / (1 + np.exp(-x))),
        (paddle.nn.functional.softmax, lambda x: np.exp(x) / np.exp(x).sum()),
        (lambda x: paddle.nn.functional.relu(x - 2), lambda x: np.maximum(x - 2, 0)),
        (lambda x: x**1.5 + x**x, lambda x: x**1.5 + x**x),
        (lambda x: (x * x - x) / x, lambda x: (x * x - x) / x),
    ],
)
def test_functions_with_vector_kernels(ours, reference, dtype):
    values = np.linspace(0.1, 4, 101, dtype=dtype)
    assert_allclose(ours(paddle.to_tensor(values)).numpy(), reference(values), rtol=1e-5, atol=1e-6)


def test_fft():
    assert_allclose(paddle.fft.fft(paddle.to_tensor(MATRIX)).numpy(), np.fft.fft(MATRIX), atol=1e-9)


def test_ctc_loss():
    # Of the four equally likely paths through two steps, three spell the one label.
    loss = paddle.nn.functional.ctc_loss(
        paddle.zeros([2, 1, 2]),
        paddle.to_tensor([[1]], dtype="int32"),
        input_lengths=paddle.to_tensor([2]),
        label_lengths=paddle.to_tensor([1]),
    )
    assert loss.item() == pytest.approx(-np.log(3 / 4), rel=1e-5)


def test_training_save_and_load(tmp_path):
    paddle.seed(0)
    inputs = paddle.to_tensor(MATRIX, dtype="float32")
    targets = inputs[:, :1] * 2
    model = paddle.nn.Linear(16, 1)
    optimizer = paddle.optimizer.SGD(0.1, parameters=model.parameters())
    losses = []
    for _ in range(20):
        loss = paddle.nn.functional.mse_loss(model(inputs), targets)
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        losses.append(loss.item())
    assert losses[-1] < losses[0] / 5

    paddle.save(model.state_dict(), str(tmp_path / "model.pdparams"))
    restored = paddle.nn.Linear(16, 1)
    restored.set_state_dict(paddle.load(str(tmp_path / "model.pdparams")))
    assert_array_equal(restored(inputs).numpy(), model(inputs).numpy())
