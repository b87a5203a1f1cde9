"""Run the wrappers from several threads at once, and then in a forked child."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import paddle
import paddle.nn.functional as F

from paddle_kernels import library as kernels

random = np.random.default_rng(0)


def tensor(*shape):
    return paddle.to_tensor(random.normal(size=shape).astype("float32"))


DEPTHWISE, UP = tensor(8, 1, 5, 5), tensor(16, 8, 2, 2)
# The second has enough channels for Winograd's method.
WIDENING, TILED = tensor(32, 8, 3, 3), tensor(16, 32, 3, 3)
# Each has its own size, so that scratch memory shared by mistake would spoil the results.
IMAGES = [tensor(1, 8, side, side) for side in (40, 52, 64, 76)]


def layers(x):
    """Paddle lets go of the GIL while each kernel runs."""
    x = F.conv2d(F.conv2d(x, DEPTHWISE, padding=2, groups=8), WIDENING, padding=1)
    x = F.conv2d_transpose(F.conv2d(F.max_pool2d(x, 2), TILED), UP, stride=2) * 1e-4
    return F.softmax(F.interpolate(x, scale_factor=1.5, mode="bilinear")).numpy()


expected = [layers(image) for image in IMAGES]


def repeat(index):
    return all(np.array_equal(layers(IMAGES[index]), expected[index]) for _ in range(30))


with ThreadPoolExecutor(len(IMAGES)) as pool:
    assert all(pool.map(repeat, range(len(IMAGES))))
assert kernels.calls()["softmax", "float32"] == (len(IMAGES) * 31, 0)

if (child := os.fork()) == 0:
    before = kernels.calls()["conv2d", "float32"].taken
    os._exit(0 if repeat(0) and kernels.calls()["conv2d", "float32"].taken > before else 1)
assert os.waitpid(child, 0)[1] == 0
print("done")
