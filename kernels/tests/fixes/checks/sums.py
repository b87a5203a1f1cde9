"""Paddle's float64 kernels are the reference for its float32 ones."""

import numpy as np
import paddle
from paddle import _C_ops, linalg
from paddle.nn import functional

from checks import as_graph


def pairs(count):
    """With few distinct values, rounding errors add up and do not cancel."""
    return np.resize(np.float32([0.1, 0.3, 0.3, 0.77, 0.1, 0.3]), (count, 2))


def assert_precise(values, calls):
    errors = {}
    for name, call in calls.items():
        got, want = (call(paddle.to_tensor(values, dtype)) for dtype in ("float32", "float64"))
        assert got.element_size() * 2 == want.element_size() and got.shape == want.shape, name
        errors[name] = np.abs(got.numpy() - want.numpy()).max() / np.abs(want.numpy()).max()
    wrong = {name: error for name, error in errors.items() if not error < 1e-5}
    assert not wrong, wrong


def gradient(function, shape=(2,)):
    """Of function(x, weight) by the weight, with x as the gradient from above."""

    def call(x):
        weight = paddle.ones(shape, x.dtype)
        weight.stop_gradient = False
        result = function(x, weight)
        return paddle.grad(result, weight, x.reshape(result.shape))[0]

    return call


def long_sums():
    assert_precise(
        pairs(120_000),
        {
            "sum": lambda x: x.sum(0),
            "sum of rows": lambda x: x.reshape([2, -1]).sum(-1, keepdim=True),
            "sum around an axis": lambda x: x.reshape([300, 2, 1, 400]).sum([0, -1]),
            "mean": paddle.mean,
            "static mean": as_graph(lambda x: x.mean(0)),
            "mean_all": _C_ops.mean_all,
            "norm": lambda x: linalg.norm(x.flatten()),
            **{f"norm {p}": lambda x, p=p: linalg.vector_norm(x, p, 0) for p in (0, 1, 2, 3, -1)},
            "largest": lambda x: linalg.vector_norm(x, np.inf),
            "frobenius": lambda x: linalg.matrix_norm(x.reshape([400, 300, 2]), axis=[0, 1]),
            "reduce_as": lambda x: paddle.reduce_as(x, x[0]),
            "mse_loss": lambda x: functional.mse_loss(x, -x),
            "added": gradient(paddle.add),
            "subtracted": gradient(paddle.subtract, (1, 2)),
            "expanded": gradient(lambda x, weight: weight.expand(x.shape)),
            "bias": gradient(lambda x, bias: functional.linear(x, paddle.eye(2, 2, x.dtype), bias)),
        },
    )


def very_long_sums():
    def image(x):
        return x.reshape([1, 2, 600, 450])

    def batch_norm(x, scale):
        mean, variance = paddle.zeros_like(scale), paddle.ones_like(scale)
        result = functional.batch_norm(x, mean, variance, scale, scale * 0, training=True)
        return result + mean + variance

    def group_norm(x, scale):
        return functional.group_norm(image(x), 2, weight=scale, bias=scale)

    def instance_norm(x, scale):
        # Its gradient must include that of the input.
        return functional.instance_norm(image(x + scale * 0), weight=scale, bias=scale)

    zeros = paddle.zeros([270_000], "int64")
    along_axis = ("var", "std", "nansum", "cumsum", "logsumexp", "logcumsumexp")
    norms = (batch_norm, group_norm, instance_norm)
    assert_precise(
        pairs(len(zeros)),
        {
            **{name: lambda x, name=name: getattr(x, name)(axis=0) for name in along_axis},
            **{norm.__name__: lambda x, norm=norm: norm(x, x[0]) for norm in norms},
            **{f"{norm.__name__}'s gradient": gradient(norm) for norm in norms},
            "complex mean": lambda x: x.as_complex().mean(),
            "dist": lambda x: paddle.dist(x, -x),
            "dot": lambda x: paddle.dot(x[:, 0], x[:, 1]),
            "matmul": lambda x: x[:, 0] @ x,
            "mv": lambda x: paddle.mv(x.T, x[:, 0]),
            "renorm": lambda x: paddle.renorm(x, 2, 1, 1.0),
            "nll_loss": lambda x: functional.nll_loss(x, zeros),
            "segment_sum": lambda x: paddle.geometric.segment_sum(x, zeros),
            "pool2d": lambda x: functional.adaptive_avg_pool2d(image(x), 1),
            "pool3d": lambda x: functional.adaptive_avg_pool3d(image(x)[None, 0, :, None], 1),
            "layer_norm": lambda x: functional.layer_norm(x[None], x.shape),
            "layer_norm's gradient": gradient(lambda x, w: functional.layer_norm(x, [2], w, w)),
            "multiplied": gradient(paddle.multiply),
            "divided": gradient(paddle.divide),
            "tiled": gradient(lambda x, weight: weight.tile([len(x)])),
        },
    )
