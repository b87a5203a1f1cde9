"""Cases for the loops that work on images and rows, with seeded random shapes and attributes."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .case import Case
from .operator_trace import AVERAGE_WITH_PADDING, AVERAGE_WITHOUT_PADDING, MAX

CASES_OF_EACH = 24
# Widths below, at and above the length of a vector.
WIDTHS = (1, 2, 3, 7, 14, 16, 33, 64, 131)
EPSILON = 2.0**-17


@dataclass(frozen=True)
class Window:
    """Each field holds a value for the height and one for the width."""

    kernel: Any
    stride: Any
    pad: Any
    dilation: Any

    @property
    def attributes(self) -> list[int]:
        return [*self.kernel, *self.stride, *self.pad, *self.dilation]

    @property
    def span(self) -> Any:
        return (self.kernel - 1) * self.dilation + 1

    def taps(self, padded: Any) -> Iterator[tuple[int, int, Any]]:
        """For each place in the kernel, a view of the elements that it meets as it slides."""
        reach = padded.shape[2:] - self.span + 1
        for i, j in np.ndindex(*self.kernel):
            top, left = self.dilation * (i, j)
            rows, columns = self.stride
            yield i, j, padded[..., top : top + reach[0] : rows, left : left + reach[1] : columns]

    def padded(self, x: Any, value: float = 0) -> Any:
        return np.pad(x, [(0, 0), (0, 0), *((pad, pad) for pad in self.pad)], constant_values=value)


def convolve(window: Window, groups: int, x: Any, filters: Any) -> Any:
    filters = filters.reshape(groups, -1, *filters.shape[1:])
    out: Any = sum(
        np.einsum(
            "ngchw,goc->ngohw", tap.reshape(len(x), groups, -1, *tap.shape[2:]), filters[..., i, j]
        )
        for i, j, tap in window.taps(window.padded(x))
    )
    return out.reshape(len(x), -1, *out.shape[3:])


def convolve_transposed(window: Window, groups: int, x: Any, filters: Any) -> Any:
    size = (np.array(x.shape[2:]) - 1) * window.stride + window.span
    out = np.zeros((len(x), groups * filters.shape[1], *size), x.dtype)
    x = x.reshape(len(x), groups, -1, *x.shape[2:])
    filters = filters.reshape(groups, -1, *filters.shape[1:])
    for i, j, tap in window.taps(out):
        tap += np.einsum("ngchw,gco->ngohw", x, filters[..., i, j]).reshape(tap.shape)
    top, left = window.pad
    return out[..., top : size[0] - top, left : size[1] - left]


def pool(window: Window, kind: int, x: Any) -> Any:
    """x and the result are [planes, height, width, depth]."""

    def taps(image: Any, padding: float) -> Any:
        padded = window.padded(image.transpose(0, 3, 1, 2), padding)
        return np.array([tap.transpose(0, 2, 3, 1) for *_, tap in window.taps(padded)])

    if kind == MAX:
        return taps(x, -np.inf).max(0)
    return taps(x, 0).sum(0) / taps(np.ones_like(x), kind == AVERAGE_WITH_PADDING).sum(0)


def resize(bilinear: bool, ratios: Any, x: Any) -> Any:
    for axis, ratio in enumerate(ratios, 2):
        size = x.shape[axis]
        positions = np.arange(max(int(size / ratio), 1)) * ratio
        first = positions.astype(int)
        weight = (positions - first).reshape((-1, 1) if axis == 2 else -1) * bilinear
        x = x.take(first, axis) * (1 - weight) + x.take(first + 1, axis, mode="clip") * weight
    return x


def batch_norm(x: Any, *channels: Any) -> Any:
    mean, variance, scale, bias = (values[:, None] for values in channels)
    return (x - mean) / np.sqrt(variance + EPSILON) * scale + bias


def layer_norm(x: Any, scale: Any, bias: Any, *_: Any) -> Any:
    centred = x - x.mean(1, keepdims=True)
    return centred / np.sqrt(x.var(1, keepdims=True) + EPSILON) * scale + bias


def of_absolute_values(formula: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *inputs: formula(*map(abs, inputs))


def largest(formula: Callable[..., Any]) -> Callable[..., Any]:
    """The size of the largest input or result."""
    return lambda *inputs: max(abs(values).max() for values in (*inputs, formula(*inputs)))


def convolution_case(name: str, window: Window, groups: int, arrays: list[Any]) -> Case:
    function = convolve_transposed if name == "conv2d_transpose" else convolve
    formula, attributes = partial(function, window, groups), [groups, *window.attributes]
    return Case(name, arrays, formula, attributes, magnitude=of_absolute_values(formula))


class Cases:
    def __init__(self) -> None:
        self.random = np.random.default_rng(0)

    def pick(self, *choices: Any) -> Any:
        return choices[self.random.integers(len(choices))]

    def values(self, *shape: int) -> Any:
        return self.random.normal(0, 1, shape).astype("float32")

    def window(self, kernels: tuple[int, ...], dilations: tuple[int, ...] = (1, 1, 2)) -> Window:
        def pair(*choices: int) -> Any:
            first = self.pick(*choices)
            # Most models treat both sides alike, and loops have special paths for that.
            return np.array([first, self.pick(first, first, self.pick(*choices))])

        kernel = pair(*kernels)
        return Window(
            kernel, pair(1, 1, 2, 2, 3), np.minimum(pair(0, 1, 2), kernel // 2), pair(*dilations)
        )

    def image_size(self, window: Window) -> Any:
        return np.maximum((self.pick(1, 4, 7, 12), self.pick(*WIDTHS)), window.span)

    def convolution(self, name: str) -> Case:
        window = self.window((1, 2, 3, 3, 5))
        if name == "depthwise_conv2d":
            groups, inputs, outputs = self.pick(2, 5), 1, self.pick(1, 1, 2)
        else:
            groups, inputs, outputs = self.pick(1, 1, 2), self.pick(2, 3), self.pick(1, 4)
        x = self.values(self.pick(1, 2), groups * inputs, *self.image_size(window))
        is_transposed = name == "conv2d_transpose"
        filters = (groups * inputs, outputs) if is_transposed else (groups * outputs, inputs)
        arrays = [x, self.values(*filters, *window.kernel)]
        return convolution_case(name, window, groups, arrays)

    def tiled_convolution(self, width: int) -> Case:
        """This has enough channels and pixels for Winograd's method."""
        window = Window(*np.repeat([[3], [1], [1], [1]], 2, axis=1))
        arrays = [self.values(1, 33, 15, width), self.values(17, 33, 3, 3)]
        return convolution_case("winograd_conv2d", window, 1, arrays)

    def pool(self, kind: int) -> Case:
        window = self.window((2, 3), dilations=(1,))
        size = self.image_size(window)
        if self.pick(True, False, False):
            window = Window(size, size, size * 0, window.dilation)
        formula = partial(pool, window, kind)
        x = self.values(self.pick(1, 3), *size, self.pick(1, 1, 3, 19))
        magnitude = None if kind == MAX else of_absolute_values(formula)
        return Case("pool", [x], formula, [kind, *window.attributes], magnitude=magnitude)

    def resize(self, name: str) -> Case:
        # These ratios are exact in binary, so no rounding decides which input is read.
        ratios = [self.pick(0.125, 0.25, 0.5, 0.5, 0.75, 1.5, 2) for _ in range(2)]
        formula = partial(resize, name == "resize_bilinear", ratios)
        x = self.values(1, 2, self.pick(2, 3, 6), self.pick(*WIDTHS[1:]))
        return Case(name, [x], formula, [*ratios, False], magnitude=largest(formula))

    def batch_norm(self) -> Case:
        channels = self.pick(1, 3, 35)
        x = self.values(self.pick(1, 3), channels, self.pick(1, *WIDTHS))
        mean, spread, scale, bias = self.values(4, channels)
        inputs = [x, mean, abs(spread) + 1, scale, bias]
        in_place = self.pick(False, True)
        return Case("batch_norm", inputs, batch_norm, [EPSILON], in_place, largest(batch_norm))

    def layer_norms(self) -> Iterator[Case]:
        rows, columns = self.pick(1, 5), self.pick(7, 16, 33, 131, 300)
        inputs = [self.values(rows, columns), *self.values(2, columns), *self.values(2, rows)]
        formulas: dict[int | None, Callable[..., Any]] = {
            None: layer_norm,
            3: lambda x, *_: x.mean(1),
            4: lambda x, *_: x.var(1),
        }
        for side_output, formula in formulas.items():
            in_place, magnitude = self.pick(False, True), largest(formula)
            yield Case("layer_norm", inputs, formula, [EPSILON], in_place, magnitude, side_output)

    def transpose(self) -> Case:
        shape = [self.pick(*WIDTHS), *(self.pick(1, 2, 3, 9) for _ in range(self.pick(1, 2, 3)))]
        order = self.random.permutation(len(shape))
        x = self.values(*self.random.permutation(shape))
        return Case("transpose", [x], lambda x: x.transpose(order), list(order))


def layer_cases() -> Iterator[Case]:
    cases = Cases()
    for _ in range(CASES_OF_EACH):
        yield from itertools.chain(
            map(cases.convolution, ("conv2d", "depthwise_conv2d", "conv2d_transpose")),
            map(cases.pool, (MAX, AVERAGE_WITH_PADDING, AVERAGE_WITHOUT_PADDING)),
            map(cases.resize, ("resize_nearest", "resize_bilinear")),
            cases.layer_norms(),
            (cases.batch_norm(), cases.transpose()),
        )
    yield from map(cases.tiled_convolution, (14, 33))
