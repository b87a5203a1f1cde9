"""A few operators and a small whole model, each run with the library on and off."""

import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import inference, nn

from . import cores, library, timing

# The largest difference allowed, as a share of the largest result. Rounding stays well below it.
TOLERANCE, FLOAT16_TOLERANCE = 1e-4, 0.1
MODEL_NAME = "MobileNetV1 0.5"
IMAGE_SHAPE = (1, 3, 224, 224)
# The output channels and the stride of each of its separable convolutions.
MODEL_BLOCKS = (
    *((32, 1), (64, 2), (64, 1), (128, 2), (128, 1), (256, 2)),
    *((256, 1),) * 5,
    *((512, 2), (512, 1)),
)


class Trial(NamedTuple):
    name: str
    ours: Any
    theirs: Any
    seconds_on: float
    seconds_off: float
    tolerance: float = TOLERANCE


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


def convolution(inputs: int, outputs: int, size: int, stride: int, groups: int) -> list[Any]:
    layer = nn.Conv2D(inputs, outputs, size, stride, size // 2, groups=groups, bias_attr=False)
    return [layer, nn.BatchNorm2D(outputs, momentum=0.0), nn.ReLU()]


def save_model(prefix: Path) -> None:
    paddle.seed(0)
    width = 16
    layers = convolution(3, width, 3, 2, 1)
    for wider, stride in MODEL_BLOCKS:
        layers += convolution(width, width, 3, stride, width) + convolution(width, wider, 1, 1, 1)
        width = wider
    model = nn.Sequential(*layers, nn.AdaptiveAvgPool2D(1), nn.Flatten(), nn.Linear(width, 1000))
    # This pass sets the batch norms' statistics. Without them, random weights give almost zero.
    with paddle.no_grad(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "When training")
        model(tensor(*IMAGE_SHAPE))
    paddle.jit.save(model.eval(), str(prefix), [paddle.static.InputSpec(IMAGE_SHAPE)])


def time_predictor(prefix: str) -> None:
    config = inference.Config(f"{prefix}.json", f"{prefix}.pdiparams")
    config.disable_glog_info()
    config.set_cpu_math_library_num_threads(cores.threads(None))
    predictor, image = inference.create_predictor(config), tensor(*IMAGE_SHAPE)
    output = predictor.run([image])[0].numpy()
    seconds = min(timing.seconds_for(lambda: predictor.run([image]), 1) for _ in range(3))
    np.savez(prefix, output=output, seconds=seconds)


def time_in_new_process(prefix: Path, **settings: str) -> tuple[Any, float]:
    """The engine and its precision are chosen as a predictor is made, so each gets a process."""
    command = [sys.executable, "-W", "ignore", "-m", __name__, str(prefix)]
    if subprocess.call(command, env=os.environ | settings, cwd=prefix.parent):
        words = " ".join(map("=".join, settings.items()))
        sys.exit(f"error: the predictor failed with {words}. Send us this.")
    with np.load(f"{prefix}.npz") as saved:
        return saved["output"], float(saved["seconds"])


def model_trials() -> Iterator[Trial]:
    """In float32, and then in float16 if the CPU has that."""
    with tempfile.TemporaryDirectory() as folder:
        prefix = Path(folder, "model")
        save_model(prefix)
        theirs, off = time_in_new_process(prefix, PADDLE_KERNELS="0", PADDLE_FLOAT16="0")
        ours, on = time_in_new_process(prefix, PADDLE_FLOAT16="0")
        yield Trial(MODEL_NAME, ours, theirs, on, off)
        if not library.float16_obstacle():
            ours, on = time_in_new_process(prefix, PADDLE_FLOAT16="1")
            yield Trial("the same in float16", ours, theirs, on, off, FLOAT16_TOLERANCE)


def operator_trials() -> Iterator[Trial]:
    for name, work in operators().items():
        ours = work().numpy()
        with library.turned_off():
            theirs = work().numpy()
        yield Trial(name, ours, theirs, *timing.on_and_off(work, rounds=3))


if __name__ == "__main__":
    time_predictor(sys.argv[1])
