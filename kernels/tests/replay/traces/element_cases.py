"""Cases for the element-wise loops and softmax. The formulas are Paddle's."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .case import Case

# Around each whole number of vectors, at every VLEN and LMUL.
SHORT_LENGTHS = (1, 2, 3, 5, 8, 15, 17, 32, 33, 63, 64, 65, 127, 129, 257)
EXPONENT = float(np.float32(1.7))
# The error of a power grows with its exponent. The library's own loop stops at 16.
OTHER_EXPONENTS = (0.125, -2.375, 7.75, -15.5, 15.875, 16, -16)
ARITHMETIC = ("add", "subtract", "multiply", "divide")
BROADCASTS = (
    ((2, 5, 7, 9), (1, 5, 1, 1)),
    ((2, 37, 3, 50), (2, 37, 1, 1)),
    ((3, 4, 131), (131,)),
    ((70, 3), (3,)),
    ((70, 3), (70, 1)),
    ((6, 1, 35), (1, 9, 1)),
    ((2, 1, 3, 1, 5), (4, 1, 2, 5)),
    ((261,), (1,)),
)


def hard_values(dtype: str) -> tuple[Any, Any]:
    """Every pair of special values, random bit patterns, and several ranges, all shuffled."""
    random, info = np.random.default_rng(0), np.finfo(dtype)
    limits = np.log(np.array([info.max, info.tiny, info.smallest_subnormal], np.longdouble))
    edges = [0, 1, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal, *limits, 1e9, 1e30]
    special = np.array([sign * edge for edge in edges for sign in (1, -1)], dtype)
    any_bits = np.frombuffer(random.bytes(4000 * info.bits // 8), dtype)
    spans = [random.uniform(-span, span, 4000) for span in (1, 10, 110, 800)]
    x = np.concatenate([np.repeat(special, len(special)), any_bits[any_bits == any_bits], *spans])
    y = np.concatenate([np.tile(special, len(special)), random.uniform(-4, 4, len(x))])[: len(x)]
    order = random.permutation(len(x))
    return x[order].astype(dtype), y[order].astype(dtype)


def power(exponent: float, x: Any) -> Any:
    return x**exponent


def sigmoid(dtype: str) -> Callable[[Any], Any]:
    """Paddle's is 0 where exp(-x) overflows."""
    return lambda x: np.where(np.isinf(np.exp(-x).astype(dtype)), 0, 1 / (1 + np.exp(-x)))


def softmax(dtype: str, lowest: float) -> Callable[[Any], Any]:
    def formula(x: Any) -> Any:
        # Paddle rounds the difference.
        shifted = (x - x.max(1, keepdims=True)).astype(dtype)
        powers = np.exp(np.maximum(shifted, lowest).astype(x.dtype))
        return powers / powers.sum(1, keepdims=True)

    return formula


def with_short_runs(case: Case) -> Iterator[Case]:
    yield case
    for length in SHORT_LENGTHS:
        inputs = [values[length : 2 * length] for values in case.inputs]
        yield from (replace(case, inputs=inputs, in_place=same) for same in (False, True))


def common_cases(dtype: str, lowest_logit: float = -np.inf) -> Iterator[Case]:
    """What both the library and Paddle's headers compute."""
    x, y = hard_values(dtype)
    for case in (
        *(Case(name, [x], getattr(np, name)) for name in ("exp", "log", "tanh", "sin", "cos")),
        *(Case(name, [x, y], getattr(np, name)) for name in ARITHMETIC),
        Case("sigmoid", [x], sigmoid(dtype)),
        Case("relu", [x], lambda x: np.where(x > 0, x, 0)),
        Case("pow", [x], partial(power, EXPONENT), (EXPONENT, 0)),
        Case("cube", [x], lambda x: x**3, (3, 0)),
        Case("scale", [x], lambda x: 0.75 * x, (0.75, 0)),
    ):
        yield from with_short_runs(case)
    for exponent in OTHER_EXPONENTS:
        yield Case("pow", [x], partial(power, exponent), (exponent, 0))
    random = np.random.default_rng(0)
    spreads = np.array([0.1, 0.2, 0.3, 0.5, 1, 2, 3, 5, 10, 20, 30, 50, 300])[:, None]
    for columns in (*SHORT_LENGTHS, 333):
        logits = (random.normal(0, 1, (len(spreads), columns)) * spreads).astype(dtype)
        logits[1, 1::3] = -np.inf
        for in_place in (False, True):
            yield Case("softmax", [logits], softmax(dtype, lowest_logit), in_place=in_place)
        # The library may decline these, so each is a case of its own.
        for special in (np.inf, np.nan):
            spoiled = logits[:2].copy()
            spoiled[0, columns // 2] = special
            yield Case("softmax", [spoiled], softmax(dtype, lowest_logit))


def paddle_only_cases(dtype: str) -> Iterator[Case]:
    yield Case("tensor_pow", hard_values(dtype), np.power)


def broadcast_cases(dtype: str) -> Iterator[Case]:
    random = np.random.default_rng(0)
    for name in ARITHMETIC:
        for shapes in BROADCASTS:
            x, y = (random.normal(0, 1, shape).astype(dtype) for shape in shapes)
            yield Case(name, [x, y], getattr(np, name))
            yield Case(name, [y, x], getattr(np, name))
            if x.shape == np.broadcast_shapes(*shapes):
                yield Case(name, [x, y], getattr(np, name), in_place=True)


def activation_cases() -> Iterator[Case]:
    """The loops that exist for float32 alone, on finite values."""
    x = hard_values("float32")[0]
    x = x[np.abs(x) < 1e10]
    erf = np.vectorize(math.erf, [np.longdouble])

    def gelu_tanh(x: Any) -> Any:
        return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))

    for case in (
        Case("relu6", [x], lambda x: np.clip(x, 0, 6)),
        Case("leaky_relu", [x], lambda x: np.where(x < 0, 0.375 * x, x), (0.375, 0)),
        Case("scale", [x], lambda x: 0.75 * x + 2, (0.75, 2), magnitude=lambda x: 2 * abs(x) + 4),
        Case(
            "hardsigmoid",
            [x],
            lambda x: np.clip(0.1875 * x + 0.5, 0, 1),
            (0.1875, 0.5),
            magnitude=np.ones_like,
        ),
        Case("hardswish", [x], lambda x: x * np.clip(x + 3, 0, 6) / 6, magnitude=abs),
        Case("silu", [x], lambda x: x / (1 + np.exp(-x)), magnitude=abs),
        Case("gelu", [x], lambda x: x / 2 * (1 + erf(x / math.sqrt(2))), magnitude=abs),
        Case("gelu_tanh", [x], gelu_tanh, magnitude=abs),
    ):
        yield from with_short_runs(case)
