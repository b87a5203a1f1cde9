"""Look for shapes and values on which a wrapper is slower than the kernel that it replaces.

python benchmarks/sweep.py [WORD]     only the cases whose names hold WORD
"""

import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import _C_ops, _legacy_C_ops

from paddle_kernels import library
from paddle_kernels.timing import Work, on_and_off

Cases = Iterator[tuple[str, Work]]

SLOWEST_ALLOWED = 1.2
DTYPES = ("float32", "float64")
ROW_LENGTHS = (1, 2, 3, 5, 8, 9, 17, 33, 1000)
IMAGES = ((1, 1), (3, 3), (7, 7), (1, 2000), (2000, 1), (500, 3), (300, 6), (3, 500), (64, 64))
WINDOWS = ((1, 1), (2, 2), (3, 3), (7, 7), (1, 31), (31, 1), (1, 500), (500, 1), (60, 60), (3, 490))
RANDOM = np.random.default_rng(0)


def tensor(*shape: int, dtype: str = "float32") -> Any:
    return paddle.to_tensor(RANDOM.uniform(0.1, 2, shape).astype(dtype))


def unary_cases() -> Cases:
    functions: dict[str, Callable[[Any], Any]] = {
        **{name: getattr(paddle, name) for name in ("exp", "log", "sin", "cos", "tanh", "scale")},
        **{name: getattr(F, name) for name in ("sigmoid", "relu", "relu6", "silu", "gelu")},
        **{name: getattr(F, name) for name in ("leaky_relu", "hardsigmoid", "hardswish")},
        "gelu_tanh": partial(F.gelu, approximate=True),
        **{f"pow {y}": partial(paddle.pow, y=y) for y in (2, 3, 0.5, -1, 1.7, -16)},
    }
    factors = (1, -1, 0, 1e-40, 1e-20, 100, -100, 1e6, 1e9, 1e30, np.inf, np.nan)
    for dtype, factor in itertools.product(DTYPES, factors):
        x = tensor(20000, dtype=dtype) * factor
        for name, function in functions.items():
            yield f"{name} {dtype} near {factor:g}", partial(function, x)


def row_cases() -> Cases:
    for length, count in itertools.product(ROW_LENGTHS, (1000, 60000)):
        rows = count // length
        for dtype in DTYPES:
            x = tensor(rows, length, dtype=dtype)
            yield f"softmax {dtype} {list(x.shape)}", partial(F.softmax, x)
            for name, shape in itertools.product(
                ("add", "divide"), ([length], [rows, 1], [rows, length], [1])
            ):
                work = partial(getattr(paddle, name), x, tensor(*shape, dtype=dtype))
                yield f"{name} {dtype} {list(x.shape)} {shape}", work
        x, row = tensor(rows, length), tensor(length)
        yield f"layer_norm {list(x.shape)}", partial(_C_ops.layer_norm, x, row, row, 1e-5, 1)
        planes, bias = tensor(1, rows, length, 1), tensor(rows)
        work = partial(_legacy_C_ops.elementwise_add, planes, bias, "axis", 1)
        yield f"add_raw {list(planes.shape)}", work
        for layout, shape in (
            ("NHWC", [1, rows, 1, length]),
            ("NCHW", [rows, length]),
            ("NCHW", [1, rows, length, 1]),
            ("NCHW", [rows // 3 + 1, 3, length, 1]),
        ):
            statistics = [tensor(shape[-1 if layout == "NHWC" else 1])] * 4
            options = (True, 0.9, 1e-5, layout, True, False)
            work = partial(_C_ops.batch_norm, tensor(*shape), *statistics, *options)
            yield f"batch_norm {layout} {shape}", work


def windows_on_images() -> Iterator[tuple[Sequence[int], Sequence[int], int]]:
    for image, window, stride in itertools.product(IMAGES, WINDOWS, (1, 2, 16)):
        if all(side >= taps for side, taps in zip(image, window, strict=True)):
            yield image, window, stride


def convolution_cases() -> Cases:
    for image, window, stride in windows_on_images():
        for ins, outs, groups in ((1, 1, 1), (8, 8, 8), (8, 32, 8), (3, 2, 1), (32, 16, 1)):
            x, weights = tensor(1, ins, *image), tensor(outs, ins // groups, *window)
            name = f"{list(x.shape)} by {list(weights.shape)}, stride {stride}"
            yield f"conv2d {name}", partial(F.conv2d, x, weights, stride=stride, groups=groups)
            windows = [
                (side - taps) // stride + 1 for side, taps in zip(image, window, strict=True)
            ]
            y = tensor(1, outs, *windows)
            work = partial(F.conv2d_transpose, y, weights, stride=stride, groups=groups)
            yield f"conv2d_transpose to {name}", work


def product_cases() -> Cases:
    """matmul is wrapped on riscv64, and under PADDLE_GEMM=1."""
    for rows, depth, columns in itertools.product((1, 5, 40, 500), repeat=3):
        for stack, flip_x, flip_y in itertools.product((1, 8), (False, True), (False, True)):
            x = tensor(stack, *(rows, depth)[:: -1 if flip_x else 1])
            y = tensor(stack, *(depth, columns)[:: -1 if flip_y else 1])
            name = f"matmul {list(x.shape)}{'.T' * flip_x} {list(y.shape)}{'.T' * flip_y}"
            yield name, partial(paddle.matmul, x, y, flip_x, flip_y)


def pooling_cases() -> Cases:
    for image, window, stride in windows_on_images():
        for pool, (layout, shape) in itertools.product(
            (F.max_pool2d, F.avg_pool2d),
            (("NCHW", [1, 32, *image]), ("NHWC", [1, *image, 2]), ("NHWC", [1, *image, 19])),
        ):
            work = partial(pool, tensor(*shape), window, stride, data_format=layout)
            yield f"{pool.__name__} {layout} {shape} by {window}, stride {stride}", work


def resizing_cases() -> Cases:
    sizes = [size for size in (*IMAGES, (2, 2), (2, 2000), (2000, 2), (500, 9)) if min(size) > 1]
    for image, size, mode in itertools.product(IMAGES, sizes, ("nearest", "bilinear")):
        for channels in (1, 16):
            x = tensor(1, channels, *image)
            yield f"{mode} {list(x.shape)} to {size}", partial(F.interpolate, x, size, mode=mode)


def transposing_cases() -> Cases:
    # Eager mode would otherwise only make a view.
    paddle.set_flags({"FLAGS_use_stride_kernel": False})
    for shape in itertools.product((2, 9, 200), repeat=3):
        for order in itertools.permutations(range(3)):
            yield f"transpose {shape} {order}", partial(paddle.transpose, tensor(*shape), order)


def main(word: str = "") -> int:
    if obstacle := library.obstacle():
        sys.exit(f"The library is not in use: {obstacle}.")
    groups = [unary_cases, row_cases, convolution_cases, product_cases]
    groups += [pooling_cases, resizing_cases, transposing_cases]
    ratios = []
    for name, work in itertools.chain(*(group() for group in groups)):
        if word not in name:
            continue
        on, off = on_and_off(work, rounds=2, seconds_a_round=0.0003)
        if on > SLOWEST_ALLOWED * off:
            on, off = on_and_off(work, rounds=15)
        if on > SLOWEST_ALLOWED * off:
            print(f"{on / off:5.1f}x  {on * 1e6:9.1f} µs  {name}", flush=True)
        ratios.append(on / off)
    if not ratios:
        sys.exit(f"No case's name holds {word!r}.")
    slow = sum(ratio > SLOWEST_ALLOWED for ratio in ratios)
    print(f"{slow} of {len(ratios)} cases take over {SLOWEST_ALLOWED} times as long as in Paddle.")
    print(f"The median takes {np.median(ratios):.2f} times as long.")
    return 1 if slow else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:2]))
