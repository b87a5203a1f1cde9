"""Give an example the same random numbers in every build."""

import random
from typing import Any

import numpy as np
import paddle
from paddle import _C_ops

SEED = 2024


def make_repeatable() -> None:
    random.seed(SEED)
    np.random.seed(SEED)
    paddle.seed(SEED)

    # How C++ draws an integer depends on the release of libstdc++ that Paddle was compiled with.
    # So these two kernels still give the type and the shape, but numpy gives the values.
    source = np.random.RandomState(SEED)
    randint, randperm = _C_ops.randint, _C_ops.randperm

    def portable_randint(low: int, high: int, *arguments: Any, **keywords: Any) -> Any:
        drawn = randint(low, high, *arguments, **keywords)
        if not isinstance(drawn, paddle.Tensor):
            return drawn
        assert ((low <= drawn.numpy()) & (drawn.numpy() < high)).all(), "randint is out of range"
        return paddle.to_tensor(source.randint(low, high, tuple(drawn.shape)), drawn.dtype)

    def portable_randperm(n: int, *arguments: Any, **keywords: Any) -> Any:
        drawn = randperm(n, *arguments, **keywords)
        if not isinstance(drawn, paddle.Tensor):
            return drawn
        assert sorted(drawn.tolist()) == list(range(n)), "randperm gave no permutation"
        return paddle.to_tensor(source.permutation(n), drawn.dtype)

    _C_ops.randint, _C_ops.randperm = portable_randint, portable_randperm
