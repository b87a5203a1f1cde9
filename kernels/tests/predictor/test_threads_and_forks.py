"""Runs beside other Python threads, and across a fork."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import paddle
import pytest
from paddle import nn
from paddle.base import core
from small_models import Saved, answer, feed, image


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    layers = (nn.Conv2D(3, 64, 3), nn.Conv2D(64, 64, 7))
    return Saved(tmp_path_factory.mktemp("model"), nn.Sequential(*layers))


def with_handles(model):
    predictor = model.predictor()
    feed(predictor, 1)
    return predictor.run


def with_tensors(model):
    predictor, inputs = model.predictor(), [paddle.to_tensor(image(1))]
    return lambda: predictor.run(inputs)


def with_old_handles(model):
    predictor = core.create_paddle_predictor(model.config())
    predictor.get_input_tensor("x").copy_from_cpu(image(1))
    return predictor.zero_copy_run


@pytest.mark.parametrize("form", [with_handles, with_tensors, with_old_handles])
def test_other_threads_go_on_during_a_run(form, model):
    run, has_started, has_gone_on = form(model), threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: has_started.wait() and has_gone_on.set())
    other.start()
    interval = sys.getswitchinterval()
    # Now the other thread gets the GIL only if a run gives it up.
    sys.setswitchinterval(1000)
    try:
        has_started.set()
        assert any(has_gone_on.is_set() or (run() and False) for _ in range(2000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_hooks_and_errors_come_back_to_python(model):
    predictor, names = model.predictor(), []
    predictor.register_output_hook(lambda name, *_: names.append(name))
    predictor.get_input_handle("x").copy_from_cpu(image(1)[:, :2].copy())
    with pytest.raises((ValueError, RuntimeError, OSError)):
        predictor.run()
    model.check(answer(predictor, 1), 1)
    assert names


def test_graphs_and_predictors_start_no_thread(model):
    layer = paddle.jit.load(str(model.program.with_suffix("")))
    config = model.config()
    config.set_cpu_math_library_num_threads(1)
    model.layer(paddle.to_tensor(image(1)))
    before = set(Path("/proc/self/task").iterdir())
    predictor = paddle.inference.create_predictor(config)
    for _ in range(3):
        answer(predictor, 1)
        layer(paddle.to_tensor(image(1)))
    assert set(Path("/proc/self/task").iterdir()) <= before


@pytest.mark.parametrize("count", [50, pytest.param(5000, marks=pytest.mark.heavy)])
def test_no_forked_child_hangs_on_a_busy_machine(count):
    spin = [sys.executable, "-c", "while True: pass"]
    spinners = [subprocess.Popen(spin) for _ in os.sched_getaffinity(0)]
    try:
        command = [sys.executable, "-B", Path(__file__).with_name("forking.py"), str(count)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=1800)
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()
    assert (result.returncode, result.stdout.split()[-1:]) == (0, ["done"]), result.stderr[-3000:]
