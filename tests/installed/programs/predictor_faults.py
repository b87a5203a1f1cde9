"""Say of each model below whether the default predictor agrees with eager mode.

There is one model for each kind of fault that the official wheel has with oneDNN.
"""

import ctypes
import multiprocessing
import signal

import numpy as np
import paddle
from model import Model, configure, predict

M_PERTURB = -6
FORK = multiprocessing.get_context("fork")
IMAGE, MATRIX = [2, 8, 8, 8], [3, 6]
CONVOLUTION = "F.conv2d(x, w(8, 8, 1, 1))"
WITH_BIAS = "F.conv2d(x, w(8, 8, 1, 1), w(8))"
CHANNELS_LAST = "F.conv2d(x, w(8, 8, 3, 1), w(8), data_format='NHWC')"
BATCH_NORM = "F.batch_norm(x, w(8), positive(8), w(8), w(8))"
INTEGERS = "(x * 4).astype('int64')"
PRODUCT = "x @ w(2, 8, 8, 8)"
MERGE_HEADS = "x.transpose([0, 2, 1, 3]).reshape([0, 0, 64])"

FAULTS = {
    "nearest": (IMAGE, "F.interpolate(x, scale_factor=1.5)"),
    "bilinear": (IMAGE, "F.interpolate(x, [5, 13], mode='bilinear', align_corners=True)"),
    "nearest of bytes": (
        IMAGE,
        "F.interpolate(x.abs().astype('uint8'), scale_factor=2).astype('int32')",
    ),
    "pad": (IMAGE, "F.pad(x, [0, 0, 1, 1, 1, 1, 2, 2], value=0.5)"),
    "overhanging average": (IMAGE, "F.avg_pool2d(x, 3, 2, ceil_mode=True, exclusive=False)"),
    "lopsided average": (IMAGE, "F.avg_pool2d(x, 3, 2, 'SAME', exclusive=False)"),
    "lopsided overhang": ([1, 2, 6, 9], "F.avg_pool2d(x, 3, [1, 2], [1, 1, 0, 1], True)"),
    "wide overhang": ([1, 4, 4, 4], "F.avg_pool2d(x, 2, [3, 2], [0, 1], ceil_mode=True)"),
    "softplus threshold": (MATRIX, "F.softplus(x, threshold=1)"),
    "early slice": (MATRIX, "x[:, -9:]"),
    "single element": ([3], "x[-1]"),
    "prelu layout": ([1, 1, 3], "F.prelu(x, w(1), data_format='NCL')"),
    "prelu after a product": (MATRIX, "x @ w(6, 5)", "F.prelu(x, w(1))"),
    "overwritten shortcut": (MATRIX, "F.relu(x)", "F.silu(x) + x"),
    "leaky_relu after a convolution": (IMAGE, CONVOLUTION, "F.leaky_relu(x)"),
    "leaky_relu after a product": (IMAGE, PRODUCT, "F.leaky_relu(x * 0.5)"),
    "concatenated convolutions": (IMAGE, f"F.relu(paddle.concat([{WITH_BIAS}, {WITH_BIAS}], 1))"),
    "false bias": (IMAGE, CONVOLUTION, "x + w(8)"),
    "false bias of three axes": (IMAGE, CONVOLUTION, "x + w(1, 8, 1)"),
    "false bias, transposed": (IMAGE, "F.conv2d_transpose(x, w(8, 8, 1, 1))", "x + w(8)"),
    "false bias in 3-D": ([1, 4, 4, 4, 4], "F.conv3d(x, w(4, 4, 1, 1, 1))", "x + w(4)"),
    "grouped batch_norm": (IMAGE, "F.conv2d_transpose(x, w(8, 4, 1, 1), groups=2)", BATCH_NORM),
    "transpose to channels last": (IMAGE, "x.transpose([0, 2, 3, 1])", CHANNELS_LAST),
    "reshape after channels last": (IMAGE, CHANNELS_LAST, "x.reshape([0, -1])"),
    "product of a convolution": (IMAGE, WITH_BIAS, "F.linear(x, w(8, 5), w(5))"),
    "product of a reshaped convolution": (
        *(IMAGE, WITH_BIAS),
        "x.reshape([0, 0, -1]).transpose([0, 2, 1]) @ w(2, 8, 5)",
    ),
    "slice of groups": (IMAGE, "F.conv2d(x, w(8, 4, 3, 3), groups=2)", "x[:, 1:]"),
    "addend without depth": (
        [1, 4, 4, 4, 4],
        "F.conv3d(x, w(4, 1, 1, 1, 1), groups=4)",
        "x + w(1, 4, 1, 4, 4)",
    ),
    "outer product": ([16, 1], "paddle.matmul(x, w(5, 1), transpose_y=True)"),
    "product with a vector": ([2, 3, 3], "x @ w(3)", "x + w(3)"),
    "enlarged product": (MATRIX, "x @ w(6, 1)", "x + w(3, 4)"),
    "sum of merged heads": (IMAGE, PRODUCT, MERGE_HEADS, "x + w(64)"),
    "false shuffle": (
        IMAGE,
        "x.reshape([2, 2, 4, 4, 16]).transpose([0, 2, 1, 3, 4]).reshape([2, 8, 4, 16])",
    ),
    "constant added to an input": (MATRIX, "x + 1"),
    "scaled integers": (MATRIX, INTEGERS, "(x + x) * 2"),
    "activation of integers": (MATRIX, INTEGERS, "(x + x).abs()"),
    "transposed integers": (MATRIX, INTEGERS, "x.transpose([1, 0]).unsqueeze(0)"),
    "float64 product": (IMAGE, "x.astype('float64')", "(x @ x) * 2"),
    "float64 convolution": (IMAGE, "x.astype('float64')", WITH_BIAS),
    "idle squeeze": (IMAGE, "x.squeeze(1).transpose([0, 2, 1, 3])"),
    "stale rank": (IMAGE, MERGE_HEADS, "x.transpose([0, 2, 1]).reshape([0, -1])"),
    "stale rank, used twice": (
        [1, 8, 8],
        "x.transpose([0, 2, 1]).unsqueeze(0)",
        "paddle.stack([x, x], -2)",
    ),
    "stale rank after a squeeze": (
        [1, 3, 6],
        "F.conv1d(x, w(3, 3, 1), w(3)).transpose([0, 2, 1])",
        "paddle.stack([x, x], 2)",
    ),
    "product of a shuffle": (
        IMAGE,
        f"paddle.concat([{CONVOLUTION}], 1)",
        "x.reshape([-1, 2, 4, 8, 8]).transpose([0, 2, 1, 3, 4]).reshape([-1, 8, 8, 8])",
        "paddle.matmul(x, w(5, 8), transpose_y=True)",
    ),
    "squeezed output": ([1, 4], "x.transpose([0, 1])", "x.squeeze(-2).transpose([0])"),
    "changing weights": ([3, 5], "w(1, 3) @ x", "x + w(5)"),
    "padding as wide as the window": ([3, 3, 1], "F.avg_pool1d(x, [1], [3], [0, 1])"),
    "mean before its convolution": (
        [2, 16, 9, 4],
        "F.conv2d(x, w(8, 8, 3, 2), w(8), groups=2)",
        "x.mean(-2, keepdim=True) + x",
    ),
    "sum in a loop": (
        IMAGE,
        "loop(lambda x, k=w(8, 8, 3, 3), b=w(8): (z := F.conv2d(x, k, b, 1, 1)) + z[:, :1], x)",
    ),
    "adaptive pool of a dynamic size": ([3, 8, 7, 3], "F.adaptive_avg_pool2d(x, [1, 3])"),
    "mean of a transposed convolution": (
        [1, 7, 7, 8],
        "F.conv2d_transpose(x, w(7, 7, 3, 3), padding='SAME')",
        "x + x.mean(2, keepdim=True)",
    ),
}
DYNAMIC_AXES = {
    "adaptive pool of a dynamic size": [0, 2, 3],
    "mean of a transposed convolution": [0],
}


def judge(name, model):
    """It runs in a child, since the official wheel crashes or hangs on some."""
    signal.alarm(60)
    larger = [n + 2 * (axis in model.dynamic_axes) for axis, n in enumerate(model.shape)]
    draw = np.random.default_rng(0).standard_normal
    inputs = [draw(shape, "float32") for shape in (model.shape, larger, model.shape)]
    answers = [model.values(paddle.to_tensor(x), None) for x in inputs]
    files = model.save("model")
    print(name, "=> is saved", flush=True)
    predictor = paddle.inference.create_predictor(configure(files))
    for x, values in zip(inputs, answers, strict=True):
        for actual, index in zip(predict(predictor, x), model.outputs, strict=False):
            expected = values[index].numpy()
            assert actual.shape == expected.shape
            np.testing.assert_allclose(actual, expected, atol=2e-4 * max(1, abs(expected).max()))


paddle.disable_signal_handler()
# A kernel that writes nothing could pass on memory where eager mode left the right answer.
ctypes.CDLL(None).mallopt(M_PERTURB, 0x80)
# Paddle loads much at its first use, which each child would otherwise repeat.
Model(MATRIX, ["x + w(6)"]).save("model")
for name, (shape, *lines) in FAULTS.items():
    outputs = (-1, 1) if name == "squeezed output" else (-1,)
    child = FORK.Process(
        target=judge, args=[name, Model(shape, lines, DYNAMIC_AXES.get(name, ()), outputs)]
    )
    child.start()
    child.join()
    print(name, "=> differs" if child.exitcode else "=> agrees", flush=True)
print("done")
