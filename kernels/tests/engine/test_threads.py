"""The engine's thread pool, and clones, in real predictors."""

import multiprocessing
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import pytest
from model import FORMATS, Model, configure, predict
from networks import Network
from paddle import inference

from paddle_kernels import cores

# One of each kind of step, on tensors large enough to be shared out.
LINES = [
    "F.relu(F.conv2d(x, w(32, 3, 3, 3), w(32), padding=1))",
    "F.conv2d(x, w(32, 32, 3, 3), padding=1) + x",
    "F.hardswish(F.conv2d(x, w(32, 1, 5, 5), padding=2, groups=32))",
    "x * F.sigmoid(F.conv2d(F.adaptive_avg_pool2d(x, 1), w(32, 32, 1, 1)))",
    "F.conv2d(F.gelu(F.conv2d(x, w(64, 32, 1, 1))), w(32, 64, 1, 1)) + x",
    "F.conv2d_transpose(F.max_pool2d(x, 2), w(32, 16, 2, 2), stride=2)",
    "paddle.concat([x, F.interpolate(F.avg_pool2d(x, 2), scale_factor=2, mode='bilinear')], 1)",
    "F.conv2d(x, w(64, 32, 4, 4), stride=4).flatten(2).transpose([0, 2, 1])",
    "F.layer_norm(x, [64], w(64), w(64))",
    "F.softmax(paddle.matmul(x, x, transpose_y=True)) @ x",
    "F.gelu(F.linear(x, w(64, 200), w(200)))",
]
SECONDS_OF_PATIENCE = 60


@pytest.fixture(scope="module", params=FORMATS)
def network(request, tmp_path_factory):
    model = Model([2, 3, 56, 72], LINES, [0], format=request.param)
    return Network(model, tmp_path_factory.mktemp("model"))


def bits(predictor, x):
    return predict(predictor, x)[0].tobytes()


def workers():
    """The status of each of the pool's threads."""
    texts = [path.read_text() for path in sorted(Path("/proc/self/task").glob("*/status"))]
    return [text for text in texts if text.startswith("Name:\tpaddle-kernels")]


def wait_until(condition):
    deadline = time.monotonic() + SECONDS_OF_PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def run_in_child(work):
    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(2 * SECONDS_OF_PATIENCE)
    assert child.exitcode == 0


def test_any_number_of_threads_gives_the_same_bits(network):
    alone, x = network.predictor(), network.example()
    network.check(alone, x)
    for threads in (2, 3, 8):
        predictor = network.predictor(threads)
        assert {bits(predictor, x) for _ in range(3)} == {bits(alone, x)}
    wait_until(lambda: len(workers()) == 7)


def test_the_pool_serves_several_callers(network):
    predictor = network.predictor(4)
    inputs = [network.example([1 + seed % 2, 3, 56, 72], seed) for seed in range(3)]
    clones = [predictor.clone() for _ in inputs]
    with ThreadPoolExecutor(len(inputs)) as callers:
        answers = callers.map(lambda clone, x: {bits(clone, x) for _ in range(10)}, clones, inputs)
    assert list(answers) == [{bits(predictor, x)} for x in inputs]


def test_the_pool_sleeps_between_runs(network):
    network.check(network.predictor(3), network.example())

    def switches():
        return re.findall(r"ctxt_switches:\s(\d+)", "".join(workers()))

    wait_until(lambda: len(workers()) >= 2 and all("S (sleeping)" in one for one in workers()))
    before = switches()
    time.sleep(0.2)
    assert switches() == before


def test_a_forked_child_starts_workers_of_its_own(network):
    predictor, x = network.predictor(3), network.example()
    expected = bits(predictor, x)

    def in_child():
        assert not workers()
        assert bits(predictor, x) == expected
        wait_until(lambda: len(workers()) == 2)

    run_in_child(in_child)
    assert bits(predictor, x) == expected


def test_predictors_side_by_side_get_workers_of_their_own(network):
    def in_child():
        with patch.object(cores, "usable", lambda: 4):
            config = configure(network.files, "two threads")
            pair = [inference.create_predictor(config) for _ in range(2)]
        x = network.example()
        with ThreadPoolExecutor(2) as callers:
            wait_until(lambda: list(callers.map(bits, pair, [x, x])) and len(workers()) == 2)

    run_in_child(in_child)


def resident_mebibytes():
    return int(re.findall(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


@pytest.mark.parametrize("suffix", FORMATS)
def test_clones_share_the_weights_and_outlive_their_source(suffix, tmp_path):
    network = Network(Model([1, 3000], ["x @ w(3000, 3000)"], format=suffix), tmp_path)
    weights = network.files[1].stat().st_size / 2**20
    predictor, x = network.predictor(), network.example()
    expected = bits(predictor, x)
    before = resident_mebibytes()
    clones = [predictor.clone() for _ in range(6)]
    assert {bits(clone, x) for clone in clones} == {expected}
    assert resident_mebibytes() - before < weights
    del predictor
    network.check(clones.pop(), x)


@pytest.mark.parametrize("suffix", FORMATS)
def test_freeing_a_clone_spares_the_parameters_that_paddle_reads(suffix, tmp_path):
    lines = ["F.conv2d(x, w(4, 3, 3, 3))", "F.elu(x) + w(6)"]
    network = Network(Model([1, 3, 8, 8], lines, format=suffix), tmp_path)
    predictor = network.predictor()
    for _ in range(2):
        network.check(predictor.clone(), network.example())
    network.check(predictor, network.example())
