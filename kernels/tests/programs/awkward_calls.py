"""Bad arguments, and outputs that share memory with an input, end as without the library."""

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import _C_ops

from paddle_kernels import library as kernels


def ramp(*shape, dtype="float32"):
    return paddle.to_tensor(np.arange(np.prod(shape), dtype=dtype).reshape(shape) / 7)


def convolve(weights, strides=(1, 1), paddings=(0, 0), dilations=(1, 1), groups=1):
    return _C_ops.conv2d(IMAGE, weights, strides, paddings, "EXPLICIT", dilations, groups, "NCHW")


def pool(kernel=(2, 2), strides=(1, 1), paddings=(0, 0)):
    options = (False, True, "NCHW", "max", False, False, "EXPLICIT")
    return _C_ops.pool2d(IMAGE, kernel, strides, paddings, *options)


def resize(height, width, scales):
    return _C_ops.nearest_interp(
        IMAGE, *[None] * 3, "NCHW", -1, height, width, scales, "nearest", False, 1
    )


IMAGE, WEIGHTS = ramp(1, 4, 12, 12), ramp(2, 4, 3, 3)
BAD = {
    "shapes that do not broadcast": lambda: ramp(3, 9) + ramp(4, 9),
    "an in-place result that would grow": lambda: ramp(9).add_(ramp(4, 9)),
    "matrices that do not fit": lambda: ramp(40, 30) @ ramp(31, 40),
    "stacks that do not broadcast": lambda: ramp(2, 40, 30) @ ramp(3, 30, 40),
    "too few channels": lambda: convolve(ramp(2, 3, 3, 3)),
    "a filter of another dtype": lambda: convolve(ramp(2, 4, 3, 3, dtype="float64")),
    "groups that do not divide": lambda: convolve(ramp(3, 2, 3, 3), groups=2),
    "a stride of 0": lambda: convolve(WEIGHTS, strides=(0, 1)),
    "a dilation of 0": lambda: convolve(WEIGHTS, dilations=(0, 1)),
    "three paddings": lambda: convolve(WEIGHTS, paddings=(1, 1, 1)),
    "a pool's stride of 0": lambda: pool(strides=(0, 1)),
    "a pool of three axes": lambda: pool(kernel=(2, 2, 2)),
    "a size of 0": lambda: resize(0, 5, []),
    "a negative scale": lambda: resize(-1, -1, [-2.0, 2.0]),
    "too few statistics": lambda: F.batch_norm(IMAGE, ramp(4), ramp(4), ramp(3), ramp(3)),
    "too few scales": lambda: _C_ops.layer_norm(ramp(3, 9), ramp(8), None, 1e-5, 1),
    "an axis out of range": lambda: F.softmax(ramp(3, 9), 2),
    "an axis named twice": lambda: _C_ops.transpose(IMAGE, [0, 1, 1, 2]),
}


def written_through(change):
    whole = ramp(6, 40)
    change(whole)
    return whole


ODD = {
    "itself": lambda: written_through(lambda x: x.multiply_(x)),
    "its own row": lambda: written_through(lambda x: x.subtract_(x[0])),
    "itself, shifted": lambda: written_through(lambda x: x[1:].multiply_(x[:-1])),
    "some of its rows": lambda: written_through(lambda x: x[2:4].scale_(2.0)),
    "a strided view": lambda: written_through(lambda x: x[:, ::2].add_(ramp(20))),
    "a transposed view": lambda: written_through(lambda x: F.relu_(x.T.scale_(1.0, -9.0))),
    "its own transpose": lambda: (square := ramp(40, 40)) @ square.T,
    "nine axes": lambda: ramp(*[1] * 7, 40, 40) @ ramp(40, 40),
    "a negative padding": lambda: convolve(WEIGHTS, paddings=(-1, 0)),
    "a vast dilation": lambda: convolve(WEIGHTS, paddings=(9000, 9000), dilations=(9000, 9000)),
    "huge angles": lambda: paddle.sin(ramp(99) * 1e5) + paddle.cos(ramp(99) * 1e30),
}


def error_of(call):
    try:
        call()
    except Exception as error:
        return repr(error)
    return None


for name, call in BAD.items():
    ours = error_of(call)
    with kernels.turned_off():
        assert ours is not None and ours == error_of(call), (name, ours)
for name, call in ODD.items():
    ours = call()
    with kernels.turned_off():
        np.testing.assert_allclose(ours, call(), rtol=1e-5, atol=1e-6, err_msg=name)
print("done")
