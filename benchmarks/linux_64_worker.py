"""Runs in the environment being timed. Answers each case with its best time in seconds."""

import functools
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from paddle.nn import functional

from . import models
from .answering import Work, best_time, serve
from .saved_model import SavedModel

SIZE = 1024
TINY_CALLS = 100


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


def through_handles(predictor: Any, x: Any) -> Work:
    """From numpy to numpy, as ONNX Runtime is timed."""
    source = predictor.get_input_handle(predictor.get_input_names()[0])
    result = predictor.get_output_handle(predictor.get_output_names()[0])

    def run() -> Any:
        source.copy_from_cpu(x)
        predictor.run()
        return result.copy_to_cpu()

    return run


def in_predictor(model: SavedModel, onednn: bool = True, threads: int = 0) -> Work:
    config = model.config(onednn)
    if threads:
        config.set_cpu_math_library_num_threads(threads)
    return through_handles(paddle.inference.create_predictor(config), model.x)


def first_answer(model: SavedModel) -> Work:
    return lambda: in_predictor(model)()


def in_clones(model: SavedModel, threads: int) -> Work:
    """Two clones each run a few times, side by side or one after the other."""
    config = model.config()
    config.set_cpu_math_library_num_threads(1)
    predictor = paddle.inference.create_predictor(config)
    clones = [through_handles(predictor.clone(), model.x) for _ in range(2)]
    pool = ThreadPoolExecutor(threads)
    return lambda: np.stack(list(pool.map(lambda run: [run() for _ in range(3)][-1], clones)))


def in_processes(model: SavedModel, threads: int) -> Work:
    """A service with one worker process for each core."""
    run = in_predictor(model, threads=threads)

    answer = run()

    def serve_requests() -> Any:
        fork = multiprocessing.get_context("fork")
        workers = [
            fork.Process(target=lambda: [run() for _ in range(15)]) for _ in os.sched_getaffinity(0)
        ]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        if any(worker.exitcode for worker in workers):
            raise SystemExit("a worker process failed")
        return answer

    return serve_requests


def in_eager_mode(model: SavedModel) -> Work:
    return functools.partial(paddle.no_grad()(models.build(model.name)), paddle.to_tensor(model.x))


def as_in_paddlex(model: SavedModel) -> Work:
    config = model.config()
    config.enable_mkldnn()
    config.set_cpu_math_library_num_threads(int(os.environ["OMP_NUM_THREADS"]))
    config.enable_new_ir()
    config.enable_new_executor()
    config.set_optimization_level(3)
    config.enable_memory_optim()
    return through_handles(paddle.inference.create_predictor(config), model.x)


MODES: dict[str, Callable[[SavedModel], Work]] = {
    "predictor without oneDNN": functools.partial(in_predictor, onednn=False),
    "default predictor": in_predictor,
    "one thread": functools.partial(in_predictor, threads=1),
    "two threads": functools.partial(in_predictor, threads=2),
    "first answer": first_answer,
    "clones in turn": functools.partial(in_clones, threads=1),
    "clones side by side": functools.partial(in_clones, threads=2),
    "processes, one thread each": functools.partial(in_processes, threads=1),
    "processes, default threads": functools.partial(in_processes, threads=0),
    "eager": in_eager_mode,
    "PaddleX's Config": as_in_paddlex,
}


def whole_model(mode: str, model: SavedModel) -> Work:
    if mode == "making a predictor":
        model.check(in_predictor(model)())
        return lambda: in_predictor(model)
    work = MODES[mode](model)
    # The second run is the first that can reuse anything.
    for _ in range(2):
        output = np.array(work())
        for one in output if mode.startswith("clones") else [output]:
            model.check(one)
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


# A case has at most two pieces of work in one process.
@functools.lru_cache(2)
def prepare(name: str, model: str | None = None) -> Work:
    paddle.seed(0)
    if model:
        return whole_model(name, SavedModel(Path(model)))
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


if __name__ == "__main__":
    serve(lambda *case: best_time(prepare(*case)))
