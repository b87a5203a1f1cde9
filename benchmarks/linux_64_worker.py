"""Runs in the environment being timed. Answers each case's name with its best time in seconds.

linux_64_worker MODELS    the folder of saved models that this environment can read
"""

import functools
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import paddle
from paddle.nn import functional

from . import models
from .saved_model import SavedModel

Work = Callable[[], object]
SIZE = 1024
SECONDS_PER_TURN = 0.25
TINY_CALLS = 100
# One thread's CPU time leaves out the moments when other jobs had the core.
clock = time.process_time if os.environ.get("OMP_NUM_THREADS") == "1" else time.perf_counter


def random(*shape: int, dtype: str = "float32") -> "paddle.Tensor":
    return paddle.to_tensor(np.random.default_rng(0).standard_normal(shape).astype(dtype))


def linear_algebra(name: str) -> Work:
    matrix = random(SIZE, SIZE, dtype="float64")
    arguments = [matrix + matrix.T if name == "eigh" else matrix]
    if name in ("lstsq", "solve"):
        arguments.append(matrix.T + 1)
    return functools.partial(getattr(paddle.linalg, name), *arguments)


def training_step() -> Work:
    model = paddle.vision.models.resnet18(num_classes=10)
    optimizer = paddle.optimizer.Adam(parameters=model.parameters())
    images, labels = random(8, 3, 64, 64), paddle.arange(8)

    def step() -> None:
        functional.cross_entropy(model(images), labels).backward()
        optimizer.step()
        optimizer.clear_grad()

    return step


def predictor_run() -> Work:
    image = random(1, 3, 224, 224)
    folder = f"model-{os.getpid()}"
    model = paddle.vision.models.mobilenet_v2()
    paddle.jit.save(model, f"{folder}/model", [paddle.static.InputSpec(image.shape)])
    config = paddle.inference.Config(folder, "model")
    config.set_cpu_math_library_num_threads(int(os.environ.get("OMP_NUM_THREADS", 1)))
    return functools.partial(paddle.inference.create_predictor(config).run, [image])


def in_predictor(model: SavedModel, onednn: bool) -> Work:
    predictor = paddle.inference.create_predictor(model.config(onednn))
    x = paddle.to_tensor(model.x)
    return lambda: predictor.run([x])[0]


def in_eager_mode(model: SavedModel) -> Work:
    return functools.partial(paddle.no_grad()(models.build(model.name)), paddle.to_tensor(model.x))


def in_onnx_runtime(model: SavedModel) -> Work:
    import onnxruntime  # type: ignore[import-not-found]

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.folder / f"{model.name}.onnx", options)
    return lambda: session.run(None, {"x": model.x})[0]


def whole_model(name: str, mode: str) -> Work:
    modes: dict[str, Callable[[SavedModel], Work]] = {
        "predictor without oneDNN": functools.partial(in_predictor, onednn=False),
        "default predictor": functools.partial(in_predictor, onednn=True),
        "eager": in_eager_mode,
        "ONNX Runtime": in_onnx_runtime,
    }
    model = SavedModel(Path(sys.argv[1]), name)
    work = modes[mode](model)
    model.check(np.array(work()))
    return work


def tiny(name: str) -> Work:
    """So little work that a wrapper's own cost would show."""
    x, row, filters = random(1, 2, 3, 3), random(3), random(2, 1, 3, 3)
    call = {
        "add": lambda: x + x,
        "broadcast": lambda: x * row,
        "exp": x.exp,
        "softmax": lambda: functional.softmax(x),
        "depthwise": lambda: functional.conv2d(x, filters, padding=1, groups=2),
        "pool": lambda: functional.max_pool2d(x, 2),
    }[name]

    def many_calls() -> None:
        for _ in range(TINY_CALLS):
            call()

    return many_calls


@functools.cache
def prepare(name: str) -> Work:
    paddle.seed(0)
    if ", " in name:
        return whole_model(*name.split(", "))
    if name.startswith("tiny "):
        return tiny(name.removeprefix("tiny "))
    square, images, filters = random(SIZE, SIZE), random(8, 64, 56, 56), random(64, 64, 3, 3)
    operators: dict[str, Work] = {
        "matmul": lambda: square @ square,
        "conv2d": lambda: functional.conv2d(images, filters, padding=1),
        "gelu": lambda: functional.gelu(square),
        "softmax": lambda: functional.softmax(square),
        **{
            f"softmax rows of {n}": functools.partial(functional.softmax, random(16384, n))
            for n in (2, 10)
        },
    }
    programs = {"training step": training_step, "predictor run": predictor_run}
    return programs[name]() if name in programs else operators.get(name) or linear_algebra(name)


def best_time(work: Work) -> float:
    times: list[float] = []
    while sum(times) < SECONDS_PER_TURN:
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


if __name__ == "__main__":
    # Paddle prints too, so the answers keep this stream to themselves.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        print(best_time(prepare(line.strip())), file=answers, flush=True)
