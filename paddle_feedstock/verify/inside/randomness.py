"""Give an example the same random numbers in every build.

Where C++ does not draw the same numbers everywhere, the kernel still runs and is checked, but
numpy gives the values that the example goes on with.
"""

import random
from collections.abc import Callable
from typing import Any

import numpy as np
import paddle
from paddle import _C_ops

SEED = 2024
# A normal distribution rejects some draws. Once in many thousand, a fused multiply-add changes
# that decision, and all later numbers move. Short sequences are left to the kernel.
LONG_SEQUENCE = 4096
source = np.random.RandomState(SEED)


# How C++ draws an integer depends on the release of libstdc++ that Paddle was compiled with.
def randint(drawn: Any, low: int, high: int, *_: Any) -> Any:
    assert ((low <= drawn) & (drawn < high)).all(), "randint is out of range"
    return source.randint(low, high, drawn.shape)


def randperm(drawn: Any, n: int, *_: Any) -> Any:
    assert sorted(drawn) == list(range(n)), "randperm gave no permutation"
    return source.permutation(n)


def gaussian(drawn: Any, _shape: Any, mean: float, deviation: float, *_: Any) -> Any:
    if drawn.size < LONG_SEQUENCE or drawn.dtype.kind != "f":
        return None
    error = max(abs(drawn.mean() - mean), abs(drawn.std() - deviation))
    assert error <= deviation / 10, "gaussian has the wrong mean or deviation"
    # Otherwise the example's next draw would start from wherever this one has ended.
    paddle.seed(SEED)
    return source.normal(mean, deviation, drawn.shape)


def replace_values(portable: Callable[..., Any]) -> None:
    kernel = getattr(_C_ops, portable.__name__)

    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        drawn = kernel(*arguments, **keywords)
        values = portable(drawn.numpy(), *arguments) if isinstance(drawn, paddle.Tensor) else None
        return drawn if values is None else paddle.to_tensor(values, drawn.dtype)

    setattr(_C_ops, portable.__name__, wrapper)


def make_repeatable() -> None:
    random.seed(SEED)
    np.random.seed(SEED)
    paddle.seed(SEED)
    for portable in (randint, randperm, gaussian):
        replace_values(portable)
