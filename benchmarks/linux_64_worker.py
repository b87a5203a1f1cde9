"""Runs in the environment being timed. Answers each case's name with its best time in seconds."""

import functools
import os
import sys
import time
from collections.abc import Callable

import numpy as np
import paddle

Work = Callable[[], object]
SIZE = 1024
SECONDS_PER_TURN = 0.25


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
        paddle.nn.functional.cross_entropy(model(images), labels).backward()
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


@functools.cache
def prepare(name: str) -> Work:
    paddle.seed(0)
    functional, square = paddle.nn.functional, random(SIZE, SIZE)
    images, filters = random(8, 64, 56, 56), random(64, 64, 3, 3)
    operators: dict[str, Work] = {
        "matmul": lambda: square @ square,
        "conv2d": lambda: functional.conv2d(images, filters, padding=1),
        "gelu": lambda: functional.gelu(square),
        "softmax": lambda: functional.softmax(square),
    }
    models = {"training step": training_step, "predictor run": predictor_run}
    return models[name]() if name in models else operators.get(name) or linear_algebra(name)


def best_time(work: Work) -> float:
    times: list[float] = []
    while sum(times) < SECONDS_PER_TURN:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


if __name__ == "__main__":
    # Paddle prints too, so the answers keep this stream to themselves.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        print(best_time(prepare(line.strip())), file=answers, flush=True)
