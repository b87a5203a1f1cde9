"""Time one statement at a time, for fixes.py."""

import time
import timeit

import numpy as np
import paddle

from .answering import serve

STATEMENTS = [
    *("bool(one)", "float(one)", "small.tolist()", "small * small", "small * 2.0", "double**2.0"),
    *("F.leaky_relu(small, 0.1)", "small.divide_(one)", "mask.logical_not_()"),
    *("small[1]", "small[1:3, ::2]", "small[[0, 2]]", "small[rows]", "small[mask]", "flat[many]"),
    *("small[1] = 1.0", "small[1:3] = one", "small[rows] = 1.0", "small[rows] = one"),
    *("small.T[mask] = 1.0", "small.T[rows]", "small[rows, None]"),
    *("small.sum(0)", "small.mean()", "large.sum()", "large.sum(0)", "large.mean()"),
    *("tall.sum(0)", "thin.sum(0)", "wide.sum(1)", "flat.norm()", "large.cumsum(1)"),
    *("F.softmax(small)", "F.softmax(large)", "F.softmax(spread)", "F.log_softmax(small)"),
    *("F.log_softmax(large)", "F.log_softmax(tall)", "F.cross_entropy(large, labels)"),
    *("small.astype('float16')", "large.astype('float16')", "large.astype('float64')"),
    *("whole @ whole", "small @ small", "paddle.linalg.svd(small)", "paddle.linalg.eigh(small)"),
]
SECONDS = 0.01

paddle.seed(0)
shapes = {"small": [4, 4], "large": [256, 256], "tall": [20_000, 64], "thin": [20_000, 2]}
shapes |= {"wide": [16, 20_000], "flat": [20_000]}
NAMES = {
    **{name: paddle.rand(shape) for name, shape in shapes.items()},
    "paddle": paddle,
    "F": paddle.nn.functional,
    "one": paddle.ones([]),
    "double": paddle.ones([4], "float64"),
    "mask": paddle.to_tensor(np.eye(4, dtype=bool)),
    "rows": paddle.to_tensor([0, 2]),
    "many": paddle.randint(0, 20_000, [20_000]),
    "labels": paddle.randint(0, 256, [256]),
    "whole": paddle.randint(0, 9, [64, 64]),
    "spread": paddle.rand([256, 256]) * 60 + paddle.arange(256.0)[:, None],
}


def answer(statement: str) -> object:
    if statement == "names":
        return STATEMENTS
    timer = timeit.Timer(statement, timer=time.thread_time, globals=NAMES)
    count = int(SECONDS / (timer.timeit(3) / 3)) + 1
    return min(timer.repeat(3, count)) / count


serve(answer)
