"""Run a network with every kind of wrapped layer, and print what the wrappers took: reach.py DIR"""

import json
import sys
from pathlib import Path

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import nn

from paddle_kernels import library as kernels


class Head(nn.Layer):
    """Attention over sinusoidal positions, and a Gaussian's log density, in the input's dtype."""

    def forward(self, tokens):
        tokens = tokens + paddle.sin(tokens) * paddle.cos(tokens)
        weights = F.softmax(paddle.matmul(tokens, tokens, transpose_y=True) * 0.25)
        mean, spread = paddle.split(paddle.matmul(weights, tokens), 2, axis=-1)
        deviation = paddle.exp(paddle.tanh(F.relu(spread)))
        return paddle.pow((F.sigmoid(spread) - mean) / deviation, 2) + paddle.log(deviation)


class Network(nn.Layer):
    def __init__(self):
        super().__init__()
        self.image = nn.Sequential(
            *(nn.Conv2D(3, 8, 3, padding=1), nn.BatchNorm2D(8), nn.Hardswish(), nn.MaxPool2D(2)),
            *(nn.Conv2D(8, 8, 3, padding=1, groups=8), nn.ReLU6(), nn.Conv2D(8, 8, 1), nn.Silu()),
            *(nn.Upsample(scale_factor=2), nn.Conv2D(8, 8, 3, 2, 1), nn.LeakyReLU()),
            *(nn.Conv2DTranspose(8, 16, 2, 2), nn.Swish()),
            *(nn.Upsample([9, 9], mode="bilinear"), nn.Hardsigmoid()),
        )
        self.tokens = nn.Sequential(nn.LayerNorm(16), nn.Linear(16, 16), nn.GELU(), nn.Dropout())
        self.head = Head()

    def forward(self, image):
        tokens = self.tokens(self.image(image).flatten(2).transpose([0, 2, 1]))
        return self.head(tokens) + self.head(tokens.astype("float64")).astype("float32")


def in_old_executor():
    """This is what runs the parts of a .pdmodel that the engine leaves."""
    paddle.enable_static()
    with paddle.pir_utils.OldIrGuard():
        program, startup = paddle.static.Program(), paddle.static.Program()
        with paddle.static.program_guard(program, startup):
            features = paddle.static.nn.conv2d(paddle.static.data("image", [1, 3, 24, 24]), 8, 3)
            output = paddle.static.nn.batch_norm(features, is_test=True).transpose([0, 2, 3, 1])
        executor = paddle.static.Executor(paddle.CPUPlace())
        executor.run(startup)

    def run(image):
        with paddle.pir_utils.OldIrGuard():
            return executor.run(program, {"image": image}, [output])[0]

    return run


def taken_by(run, image):
    before = kernels.calls()
    ours = run(image)
    after = kernels.calls()
    with kernels.turned_off():
        np.testing.assert_allclose(ours, run(image), rtol=1e-4, atol=1e-5)
    return [key for key in after if after[key].taken > before[key].taken]


paddle.seed(0)
network, image = Network(), np.random.default_rng(0).normal(size=(1, 3, 24, 24)).astype("float32")
network(paddle.to_tensor(image))
network.eval()
reached = {"wrapped": list(kernels.calls())}
with paddle.no_grad():
    reached["eager"] = taken_by(lambda image: network(paddle.to_tensor(image)).numpy(), image)
reached["static"] = taken_by(in_old_executor(), image)
Path(sys.argv[1], "reached.json").write_text(json.dumps(reached))
