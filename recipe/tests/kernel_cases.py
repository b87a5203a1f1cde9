"""Seeded random calls of each operator that the kernel library wraps.

A case takes a random generator and a dtype, and returns a function with the arrays to call it on.
"""

import operator

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import _C_ops, _legacy_C_ops

# Around the vector widths of NEON, AVX2 and RVV.
LENGTHS = (1, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 64, 67)
SPECIALS = (np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, -1.0, 3.0, -3.0, 6.0)


def pick(random, *choices):
    return choices[random.integers(len(choices))]


def between(random, low, high, count=None):
    return random.integers(low, high + 1, count).tolist()


def shape_of(random, ranks=(0, 1, 2, 3, 4)):
    rank = pick(random, *ranks)
    shape = [*between(random, 1, 4, rank)[1:], pick(random, *LENGTHS)][:rank]
    if shape and random.random() < 0.05:
        shape[random.integers(rank)] = 0
    return shape


def values(random, shape, dtype="float32", spread=1.0, special_share=0.2):
    """Some of the arrays hold a few NaNs, infinities and the corners of the activations."""
    array = np.array(random.normal(0, spread, shape), dtype)
    if array.size and random.random() < special_share:
        array.flat[random.integers(array.size, size=3)] = random.choice(SPECIALS, 3)
    return array


def finite(random, shape):
    return values(random, shape, special_share=0)


def unary(function, in_place=None):
    def case(random, dtype):
        x = values(random, shape_of(random), dtype, pick(random, 1e-3, 1, 4, 20), 0.5)
        if in_place and random.random() < 0.3:
            return lambda x: in_place(x.clone()), [x]
        return function, [x]

    return case


def with_attributes(make):
    return lambda random, dtype: unary(*make(random))(random, dtype)


def arithmetic(name):
    def case(random, dtype):
        shape = shape_of(random, range(6))
        shapes = [shape, shape]
        for side in pick(random, (), (0,), (1,), (0, 1)):
            shapes[side] = [pick(random, 1, size) for size in shape][pick(random, 0, 0, 1, 2) :]
        arrays = [values(random, shape, dtype) for shape in shapes]
        if shapes[0] == shape and random.random() < 0.3:
            return lambda x, y: getattr(x.clone(), f"{name}_")(y), arrays
        return getattr(paddle, name), arrays

    return case


def add_raw(random, dtype):
    shape = shape_of(random, (2, 3, 4))
    axis = between(random, 0, len(shape) - 1)
    part = [pick(random, 1, size, size) for size in shape[axis:]][: between(random, 1, 3)]
    arrays = [values(random, shape), values(random, part)]
    # The old operator takes no views.
    return lambda x, y: _legacy_C_ops.elementwise_add(
        x.contiguous(), y.contiguous(), "axis", axis
    ), arrays


def scale(random):
    attributes = (random.normal(), pick(random, 0.0, random.normal()), random.random() < 0.8)
    return lambda x: paddle.scale(x, *attributes), lambda x: x.scale_(*attributes)


def power(random, dtype):
    exponent = pick(random, 0, 1, 2, 3, 4, 7, -1, -2, -3, 0.5, -0.5, 1.7, 0.1, -2.3, 40)
    case = unary(lambda x: paddle.pow(x, exponent), lambda x: x.pow_(exponent))
    function, [x] = case(random, dtype)
    # Odd powers of -0 and -inf keep their sign, as in C. Paddle's own kernel loses it.
    return function, [np.where((x == 0) | np.isinf(x), np.abs(x), x)]


def leaky_relu(random):
    slope = pick(random, 0.01, 0.01, 0.1, 0.1, 0.2, 0.2, 0.0, 1.5, -0.5)
    return lambda x: F.leaky_relu(x, slope), lambda x: F.leaky_relu_(x, slope)


def hardsigmoid(random):
    slope, offset = pick(random, (1 / 6, 0.5), (0.2, 0.5), (-0.3, 0.1))
    return (lambda x: F.hardsigmoid(x, slope, offset),)


def gelu(random, dtype):
    approximate = random.random() < 0.5
    function, [x] = unary(lambda x: F.gelu(x, approximate))(random, dtype)
    # Paddle's own approximation gives NaN for -inf on x86-64, but -inf on aarch64.
    return function, [np.where(approximate & np.isneginf(x), np.abs(x), x)]


def dropout(random):
    mode = pick(random, "upscale_in_train", "downscale_in_infer")
    share, training = pick(random, 0.1, 0.5, 1.0), random.random() < 0.2

    def function(x):
        paddle.seed(1)
        return F.dropout(x, share, training=training, mode=mode)

    return (function,)


def softmax(random, dtype):
    shape = pick(random, shape_of(random), shape_of(random), [3, 1100], [700, 5])
    x = values(random, shape, dtype, pick(random, 1, 50), 0.3)
    if x.ndim > 1 and x.size and random.random() < 0.2:
        # Attention masks whole rows, or their ends.
        x[0, ..., pick(random, 0, 1) :] = -np.inf
    axis, in_place = pick(random, -1, -1, -1, 0), random.random() < 0.3
    return lambda x: F.softmax_(x.clone(), axis) if in_place else F.softmax(x, axis), [x]


def image(random, channels, layout, smallest=(1, 1), may_be_empty=True):
    """Paddle's own kernels corrupt memory where an output's size comes out negative."""
    batch = 0 if may_be_empty and random.random() < 0.05 else pick(random, 1, 2)
    sides = np.maximum([between(random, 1, 14), pick(random, *LENGTHS, 12, 20)], smallest).tolist()
    return values(
        random, [batch, channels, *sides] if layout == "NCHW" else [batch, *sides, channels]
    )


def layout_of(random):
    return pick(random, "NCHW", "NCHW", "NCHW", "NHWC")


def window(random):
    return {
        "stride": [pick(random, 1, 1, 2, 2, 3) for _ in range(2)],
        "dilation": [pick(random, 1, 1, 1, 2, 3) for _ in range(2)],
        "padding": pick(
            random, 0, 1, between(random, 0, 3, 2), between(random, 0, 4, 4), "SAME", "VALID"
        ),
        "data_format": layout_of(random),
    }


def kernel_size(random):
    return pick(random, [1, 1], [2, 2], [3, 3], [5, 5], between(random, 1, 4, 2))


def reach(weights, options):
    """The smallest image that the window fits once it is padded."""
    padding = options["padding"]
    padded = 2 * padding if isinstance(padding, int) else 0
    sizes = (np.array(weights.shape[2:]) - 1) * options["dilation"] + 1 - padded
    return 1 if padding == "SAME" else sizes


def tiled_conv2d(random):
    """This has enough channels and pixels for Winograd's method."""
    groups, ins, outs = pick(random, 1, 1, 2), between(random, 32, 35), between(random, 16, 35)
    shape = [pick(random, 1, 2), groups * ins, between(random, 16, 19), pick(random, 16, 17, 67)]
    x, weights = values(random, shape), values(random, [groups * outs, ins, 3, 3])
    padding = window(random)["padding"]
    return lambda x, w: F.conv2d(x, w, padding=padding, groups=groups), [x, weights]


def conv2d(random, dtype):
    if random.random() < 0.15:
        return tiled_conv2d(random)
    groups, ins, outs = pick(random, 1, 1, 2, 3), between(random, 1, 5), between(random, 5, 20)
    plain = {"stride": 1, "padding": 0}
    options = pick(random, window(random), window(random), window(random) | plain)
    weights = finite(random, [groups * outs, ins, *kernel_size(random)])
    x = image(random, groups * ins, options["data_format"], reach(weights, options))
    return lambda x, w: F.conv2d(x, w, groups=groups, **options), [x, weights]


def depthwise_conv2d(random, dtype):
    channels, options = pick(random, 2, 5, 9, 17), window(random)
    padding = options["padding"]
    algorithm, paddings = (padding, [0, 0]) if isinstance(padding, str) else ("EXPLICIT", padding)
    paddings = [paddings] * 2 if isinstance(paddings, int) else paddings
    attributes = (options["stride"], paddings, algorithm, channels, options["dilation"])
    weights = finite(random, [channels * pick(random, 1, 1, 2, 5), 1, *kernel_size(random)])
    layout = options["data_format"]
    x = image(random, channels, layout, reach(weights, options))
    return lambda x, w: _C_ops.depthwise_conv2d(x, w, *attributes, layout), [x, weights]


def conv2d_transpose(random, dtype):
    groups, ins, outs = pick(random, 1, 1, 2), between(random, 1, 4), between(random, 7, 11)
    options = window(random)
    options["output_padding"] = [between(random, 0, stride - 1) for stride in options["stride"]]
    size = kernel_size(random)
    if random.random() < 0.3:
        # Most models upsample with windows that tile the output.
        options |= {"stride": size, "dilation": 1, "padding": 0, "output_padding": 0}
    unpadded = options["padding"] in (0, "VALID")
    x = image(random, groups * ins, options["data_format"], 1 if unpadded else 9)
    weights = finite(random, [groups * ins, outs, *size])
    return lambda x, w: F.conv2d_transpose(x, w, groups=groups, **options), [x, weights]


def matmul(random, dtype):
    rows, depth = pick(random, 1, 13, 40, 40, 150), pick(random, 1, 31, 64, 67, 130)
    columns, batch = pick(random, 3, 9, 17, 64, 67, 300), between(random, 1, 3, 2)
    # Paddle's own gradient fails on some pairs of three and four axes.
    batch = batch[between(random, 0, 1) :]
    flips, arrays = (random.random(2) < 0.3).tolist(), []
    for sides, flip in zip(([rows, depth], [depth, columns]), flips, strict=True):
        stack = pick(random, [], [pick(random, 1, size, size) for size in batch])
        arrays.append(values(random, stack + sides[:: -1 if flip else 1]))
    return lambda x, y: paddle.matmul(x, y, *flips), arrays


def pool2d(random, dtype):
    layout, kernel = pick(random, "NCHW", "NHWC"), kernel_size(random)
    x = image(random, pick(random, 1, 8, 9, 19), layout, pick(random, kernel, [16, 16]))
    if random.random() < 0.25:
        size = pick(random, 1, 1, 2, [1, 4], [3, 5])
        return lambda x: F.adaptive_avg_pool2d(x, size, layout), [x]
    options = {
        "kernel_size": kernel,
        "stride": window(random)["stride"],
        "padding": pick(random, 0, 1, between(random, 0, 2, 4), "SAME", "VALID"),
        "ceil_mode": random.random() < 0.3,
        "data_format": layout,
    }
    if random.random() < 0.5:
        return lambda x: F.max_pool2d(x, **options), [x]
    exclusive = random.random() < 0.5
    return lambda x: F.avg_pool2d(x, exclusive=exclusive, **options), [x]


def resize(mode):
    def case(random, dtype):
        layout = layout_of(random)
        size = [between(random, 1, 20), pick(random, *LENGTHS)]
        scales = pick(random, [2.0, 2.0], [0.5, 3.0], random.uniform(0.4, 3, 2).tolist())
        given = pick(random, "size", "scales", "scales", "tensor", "list")
        x = image(random, pick(random, 3, 8, 9, 17), layout, may_be_empty=given == "size")
        # Beside an infinity, the last bit of a weight near 0 decides between infinity and NaN.
        x[np.isinf(x)] = np.nan
        size_tensor = paddle.to_tensor(size, "int32") if given == "tensor" else None
        size_list = [paddle.to_tensor([side]) for side in size] if given == "list" else None
        attributes = (
            *(size_tensor, size_list, None, layout, -1),
            *(size if given == "size" else (-1, -1)),
            scales if given == "scales" else [],
            *(mode, random.random() < 0.4, between(random, 0, 1)),
        )
        kernel = getattr(_C_ops, f"{mode}_interp")
        return lambda x: kernel(x, *attributes), [x]

    return case


def with_optional(function, x, scale, bias, random):
    return pick(
        random,
        (function, [x, scale, bias]),
        (function, [x, scale, bias]),
        (lambda x, scale: function(x, scale, None), [x, scale]),
        (lambda x, bias: function(x, None, bias), [x, bias]),
        (lambda x: function(x, None, None), [x]),
    )


def batch_norm(random, dtype):
    layout = pick(random, "NCHW", "NHWC")
    x = values(random, [size or 1 for size in shape_of(random, (2, 3, 4, 5))])
    channels = x.shape[1 if layout == "NCHW" else -1]
    statistics = finite(random, channels), random.uniform(0.1, 2, channels).astype(dtype)
    is_test, use_global = pick(random, (True, False), (True, True), (False, True), (False, False))

    def function(x, scale, bias):
        mean, variance = map(paddle.to_tensor, statistics)
        options = (is_test, 0.9, 1e-5, layout, use_global, False)
        out, *sides = _C_ops.batch_norm(x, mean, variance, scale, bias, *options)
        # In inference, Paddle leaves the saved statistics unwritten.
        shapes = [paddle.to_tensor(side.shape) for side in sides if side is not None]
        return out, mean, variance, *sides[:2], *shapes

    return with_optional(function, x, finite(random, channels), finite(random, channels), random)


def batch_norm_infer(random, dtype):
    layout = pick(random, "NCHW", "NHWC")
    x = values(random, [size or 1 for size in shape_of(random, (2, 3, 4, 5))])
    channels = x.shape[1 if layout == "NCHW" else -1]
    parameters = [*finite(random, [3, channels]), random.uniform(0.1, 2, channels).astype(dtype)]
    options = ("is_test", True, "data_layout", layout, "epsilon", 1e-3, "momentum", 0.9)
    flags = ("use_global_stats", False, "trainable_statistics", False, "fuse_with_relu", False)

    def function(x):
        scale, bias, mean, variance = map(paddle.to_tensor, parameters)
        inputs = (x.contiguous(), scale, bias, mean, variance, None, mean, variance)
        with paddle.no_grad():
            return _legacy_C_ops.batch_norm(*inputs, *options, *flags)[0], mean, variance

    return function, [x]


def layer_norm(random, dtype):
    shape = pick(random, *[shape_of(random, (2, 3, 4))] * 5, [2, 1100])
    axis = between(random, 1, len(shape) - 1)
    columns = int(np.prod(shape[axis:]))
    x = values(random, shape) + pick(random, 0, 3)

    def function(x, scale, bias):
        return _C_ops.layer_norm(x, scale, bias, 1e-3, axis)

    return with_optional(function, x, finite(random, columns), finite(random, columns), random)


def transpose(random, dtype):
    shape = random.permutation(shape_of(random, range(1, 7))).tolist()
    shape = pick(random, shape, shape, [2, 40, 37])
    order = [
        axis - pick(random, 0, 0, len(shape)) for axis in random.permutation(len(shape)).tolist()
    ]

    def function(x):
        x = x.contiguous()
        # Eager mode would otherwise only make a view.
        paddle.set_flags({"FLAGS_use_stride_kernel": False})
        try:
            return paddle.transpose(x, order)
        finally:
            paddle.set_flags({"FLAGS_use_stride_kernel": True})

    return function, [values(random, shape)]


FOR_BOTH_TYPES = {
    **{name: arithmetic(name) for name in ("add", "subtract", "multiply", "divide")},
    **{
        name: unary(getattr(paddle, name), operator.methodcaller(f"{name}_"))
        for name in ("exp", "log", "sin", "cos", "tanh", "sigmoid")
    },
    "relu": unary(F.relu, F.relu_),
    "scale": with_attributes(scale),
    "pow": power,
    "softmax": softmax,
}
FOR_FLOAT32 = {
    **{name: unary(getattr(F, name)) for name in ("relu6", "hardswish", "silu", "swish")},
    **{make.__name__: with_attributes(make) for make in (leaky_relu, hardsigmoid, dropout)},
    **{
        case.__name__: case
        for case in (conv2d, depthwise_conv2d, conv2d_transpose, pool2d, batch_norm, layer_norm)
    },
    "gelu": gelu,
    "matmul": matmul,
    "transpose": transpose,
    "nearest_interp": resize("nearest"),
    "bilinear_interp": resize("bilinear"),
    "add_raw": add_raw,
    "batch_norm_infer": batch_norm_infer,
}
CASES = {
    **{(name, "float32"): case for name, case in (FOR_BOTH_TYPES | FOR_FLOAT32).items()},
    **{(name, "float64"): case for name, case in FOR_BOTH_TYPES.items()},
}
