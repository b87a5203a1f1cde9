"""A few operators and a small network, each run with the library on and off."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import inference, nn

from . import library, timing

IMAGE_SHAPE = (1, 3, 96, 96)


class Trial(NamedTuple):
    name: str
    ours: Any
    theirs: Any
    # In seconds.
    on: float
    off: float


def tensor(*shape: int) -> Any:
    return paddle.to_tensor(np.random.default_rng(shape).normal(size=shape).astype("float32"))


def operators() -> dict[str, Callable[[], Any]]:
    image, tokens, square = tensor(1, 32, 40, 40), tensor(128, 256), tensor(256, 256)
    dense, depthwise, channel = tensor(32, 32, 3, 3), tensor(32, 1, 5, 5), tensor(32).abs()
    gate = tensor(1, 32, 1, 1)
    products = {"matmul": lambda: paddle.matmul(tokens, square)}
    return {
        "conv2d": lambda: F.conv2d(image, dense, padding=1),
        "depthwise conv2d": lambda: F.conv2d(image, depthwise, padding=2, groups=32),
        **(products if library.has_own_products() else {}),
        "batch_norm": lambda: F.batch_norm(image, *[channel] * 4),
        "broadcast multiply": lambda: image * gate,
        "hardswish": lambda: F.hardswish(image),
        "max_pool2d": lambda: F.max_pool2d(image, 3, 2),
        "bilinear resize": lambda: F.interpolate(image, scale_factor=2, mode="bilinear"),
        "layer_norm": lambda: F.layer_norm(tokens, 256),
        "gelu": lambda: F.gelu(tokens),
        "softmax": lambda: F.softmax(tokens),
    }


def save_network(prefix: Path) -> None:
    """The first stages of a mobile backbone, as OCR's detectors have."""
    paddle.seed(0)
    layers = [nn.Conv2D(3, 16, 3, 2, 1)]
    for width in (16, 32, 64):
        layers += [nn.Conv2D(width, width, 3, 1, 1, groups=width), nn.BatchNorm2D(width)]
        layers += [nn.Hardswish(), nn.Conv2D(width, 2 * width, 1), nn.ReLU()]
    paddle.jit.save(
        nn.Sequential(*layers).eval(), str(prefix), [paddle.static.InputSpec(IMAGE_SHAPE)]
    )


def time_predictor(prefix: str) -> None:
    config = inference.Config(f"{prefix}.json", f"{prefix}.pdiparams")
    config.disable_glog_info()
    predictor, image = inference.create_predictor(config), tensor(*IMAGE_SHAPE)
    output = predictor.run([image])[0].numpy()
    seconds = min(timing.seconds_for(lambda: predictor.run([image]), 1) for _ in range(5))
    np.savez(prefix, output=output, seconds=seconds)


def predictor_trial() -> Trial:
    """The engine is chosen as a predictor is made, so each side gets a process of its own."""
    sides = []
    with tempfile.TemporaryDirectory() as folder:
        prefix = Path(folder, "network")
        save_network(prefix)
        for setting in "10":
            command = [sys.executable, "-W", "ignore", "-m", __name__, str(prefix)]
            if subprocess.call(command, env=os.environ | {"PADDLE_KERNELS": setting}, cwd=folder):
                sys.exit(
                    f"error: the predictor failed with PADDLE_KERNELS={setting}. Send us this."
                )
            with np.load(f"{prefix}.npz") as saved:
                sides.append((saved["output"], float(saved["seconds"])))
    (ours, on), (theirs, off) = sides
    return Trial("a network's predictor", ours, theirs, on, off)


def run_all() -> Iterator[Trial]:
    for name, work in operators().items():
        ours = work().numpy()
        with library.turned_off():
            theirs = work().numpy()
        yield Trial(name, ours, theirs, *timing.on_and_off(work, rounds=3))
    yield predictor_trial()


if __name__ == "__main__":
    time_predictor(sys.argv[1])
