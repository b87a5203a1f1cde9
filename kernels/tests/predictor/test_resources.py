"""Predictors hold no descriptors, and their clones no weights of their own."""

import gc
import os
from pathlib import Path

import numpy as np
import paddle
import pytest
from paddle import inference, nn
from small_models import Built, Old, Saved, ask, assert_close, old_product, product, random

X, W = random(3, 8), random(8, 8)
TABLE_MIB = 40


def resident_mib():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") >> 20


def descriptors():
    return len(set(Path("/proc/self/fd").iterdir()))


@pytest.mark.parametrize("in_buffers", [False, True])
def test_predictors_hold_no_descriptors(in_buffers, tmp_path):
    for model in (Built(tmp_path, lambda x, w: [x @ w], [-1, 8], W), old_product(tmp_path, W)):
        before = descriptors()
        predictors = [inference.create_predictor(model.config(in_buffers)) for _ in range(4)]
        predictors += [predictor.clone() for predictor in predictors]
        for predictor in predictors:
            assert_close(ask(predictor, X), X @ W)
        assert descriptors() <= before


@pytest.mark.parametrize("kind", ["json", "pdmodel", "translated"])
@pytest.mark.parametrize("has_engine", [True, False])
def test_clones_and_pools_hold_each_weight_once(kind, has_engine, tmp_path):
    # The engine takes the product, and leaves the Kronecker product with its table to Paddle.
    table = np.ones([TABLE_MIB << 18, 1], "float32")
    if kind == "json":
        model = Built(tmp_path, lambda x, w, t: [paddle.kron(t, x @ w)], [-1, 8], W, table)
    else:
        variables = {"x": [-1, 8], "h": [-1, 8], "y": [-1, 8], "w": W, "t": table}
        kron = "kron", {"X": "t", "Y": "h"}, {"Out": "y"}, {}
        model = Old(tmp_path, variables, product("x", "w", "h"), kron)
    config = model.config()
    config.switch_ir_optim(has_engine)
    if kind == "translated":
        config.enable_new_ir()
        config.enable_new_executor()
    del table
    before = resident_mib()
    pool = inference.PredictorPool(config, 3)
    clones = [pool.retrieve(2).clone(), pool.retrieve(0).clone()]
    assert resident_mib() - before < 1.5 * TABLE_MIB
    del pool
    name = "w1" if kind == "json" else "t"
    assert all(clone.get_input_handle(name).copy_to_cpu().min() == 1 for clone in clones)


def test_a_write_to_a_shared_parameter_of_json_reaches_no_clone(tmp_path):
    weight, x = random(32, 32), random(32, 32)
    first = Built(tmp_path, lambda x, w: [paddle.atan2(x, w)], [32, 32], weight).predictor()
    earlier = first.clone()
    first.get_input_handle("w0").copy_from_cpu(-weight)
    for predictor, sign in ((first, -1), (earlier, 1), (first.clone(), 1)):
        assert_close(ask(predictor, x), np.arctan2(x, sign * weight))


class Counting(nn.Layer):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", paddle.zeros([512]))

    def forward(self, x):
        return paddle.assign(self.total + x, self.total) * 1


def test_clones_of_json_keep_their_own_state(tmp_path):
    first, ones = Saved(tmp_path, Counting(), [512]).predictor(), np.ones(512, "float32")
    clone = first.clone()
    assert [ask(one, ones)[0] for one in (first, first, clone, first)] == [1, 2, 1, 3]
