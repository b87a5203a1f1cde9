"""Whole models with random weights. This module needs Paddle, and not the driver.

models FOLDER NAME    save one of them
"""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from paddle import nn
from paddle.nn import functional
from paddle.vision import models

from . import VISION_NAMES, sequence_models


class Detector(nn.Layer):  # type: ignore[misc]
    """A text detector shaped like PaddleOCR's: a backbone, a feature pyramid and a head."""

    def __init__(self) -> None:
        super().__init__()
        backbone = models.mobilenet_v3_large(scale=0.5, num_classes=0, with_pool=False)
        blocks = list(backbone.blocks)
        # The stages end at 1/4, 1/8, 1/16 and 1/32 of the image's size.
        self.stages = nn.LayerList(
            [
                nn.Sequential(backbone.conv, *blocks[:3]),
                nn.Sequential(*blocks[3:6]),
                nn.Sequential(*blocks[6:12]),
                nn.Sequential(*blocks[12:], backbone.lastconv),
            ]
        )
        self.lateral = nn.LayerList(
            [nn.Conv2D(channels, 96, 1, bias_attr=False) for channels in (16, 24, 56, 480)]
        )
        self.smooth = nn.LayerList(
            [nn.Conv2D(96, 24, 3, padding=1, bias_attr=False) for _ in self.stages]
        )
        self.head = nn.Sequential(
            *(nn.Conv2D(96, 24, 3, padding=1, bias_attr=False), nn.BatchNorm2D(24), nn.ReLU()),
            *(nn.Conv2DTranspose(24, 24, 2, stride=2), nn.BatchNorm2D(24), nn.ReLU()),
            *(nn.Conv2DTranspose(24, 1, 2, stride=2), nn.Sigmoid()),
        )

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        levels = []
        for stage, lateral in zip(self.stages, self.lateral):  # noqa: B905
            x = stage(x)
            levels.append(lateral(x))
        for level in (2, 1, 0):
            levels[level] = levels[level] + enlarge(levels[level + 1], 2)
        maps = [enlarge(self.smooth[level](levels[level]), 2**level) for level in (3, 2, 1)]
        return self.head(paddle.concat([*maps, self.smooth[0](levels[0])], axis=1))


def enlarge(x: paddle.Tensor, factor: int) -> paddle.Tensor:
    return functional.interpolate(x, scale_factor=factor, mode="nearest")


class FirstOutput(nn.Layer):  # type: ignore[misc]
    def __init__(self, inner: nn.Layer) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        return self.inner(x)[0]


def encoder(width: int = 256) -> nn.Layer:
    layer = nn.TransformerEncoderLayer(width, width // 64, 4 * width, activation="gelu")
    return nn.TransformerEncoder(layer, 2)


def video_network() -> nn.Layer:
    return nn.Sequential(
        *(nn.Conv3D(3, 32, 3, padding=1), nn.ReLU(), nn.MaxPool3D(2)),
        *(nn.Conv3D(32, 64, 3, padding=1), nn.ReLU(), nn.MaxPool3D(2)),
        nn.Conv3D(64, 64, 3, padding=1),
    )


# Each model's constructor, and the shape of its one input.
MODELS: dict[str, tuple[Callable[[], nn.Layer], list[int]]] = {
    "MobileNetV3": (models.mobilenet_v3_small, [1, 3, 224, 224]),
    "detector": (Detector, [1, 3, 320, 320]),
    "ResNet-18": (models.resnet18, [1, 3, 224, 224]),
    "encoder": (encoder, [1, 128, 256]),
    "BERT layers": (lambda: encoder(768), [1, 128, 768]),
    **{name: (getattr(models, name), [1, 3, 224, 224]) for name in VISION_NAMES},
    "LeNet": (models.LeNet, [1, 1, 28, 28]),
    "googlenet": (lambda: FirstOutput(models.googlenet()), [1, 3, 224, 224]),
    "inception_v3": (models.inception_v3, [1, 3, 299, 299]),
    "3-D convolution": (video_network, [1, 3, 16, 56, 56]),
    "3-D depthwise convolution": (
        lambda: nn.Conv3D(48, 48, 3, padding=1, groups=48),
        [1, 48, 8, 56, 56],
    ),
    "3-D transposed convolution": (lambda: nn.Conv3DTranspose(64, 32, 2, 2), [1, 64, 8, 28, 28]),
    "local response norm": (
        lambda: nn.Sequential(nn.Conv2D(3, 96, 11, 4), nn.ReLU(), nn.LocalResponseNorm(5)),
        [1, 3, 224, 224],
    ),
    "CRNN": (sequence_models.CRNN, [6, 3, 32, 320]),
    "ERNIE-shaped encoder": (sequence_models.TextEncoder, [1, 128]),
    "decoder step": (sequence_models.DecoderStep, [1, 1]),
    "LSTM": (lambda: FirstOutput(nn.LSTM(256, 256, 2, "bidirect")), [6, 80, 256]),
}


def example_input(name: str) -> paddle.Tensor:
    """A matrix holds the numbers of tokens, and anything else is noise."""
    chance, shape = np.random.default_rng(0), MODELS[name][1]
    if len(shape) == 2:
        return paddle.to_tensor(chance.integers(1, sequence_models.VOCABULARY, shape))
    return paddle.to_tensor(chance.standard_normal(shape, "float32"))


def calibrate(model: nn.Layer, x: paddle.Tensor) -> None:
    """With batch_norm's initial statistics the outputs vanish, and any comparison of them passes.

    At momentum 0, one pass in training mode replaces those statistics with the input's.
    """
    for layer in model.sublayers():
        if isinstance(layer, (nn.BatchNorm, nn.BatchNorm2D)):
            layer._momentum = 0.0
    with paddle.no_grad():
        model(x)


def build(name: str) -> nn.Layer:
    """Return the model in inference mode, with seeded random weights."""
    paddle.seed(0)
    model = MODELS[name][0]()
    calibrate(model, example_input(name))
    model.eval()
    return model


def write(model: nn.Layer, x: Any, path: Path, shape: Sequence[int | None]) -> None:
    """Its input, and the output that eager mode gives for that, go beside the model's files."""
    model.eval()
    with paddle.no_grad():
        np.savez(f"{path}.npz", x=x, expected=model(paddle.to_tensor(x)).numpy())
    paddle.jit.save(model, str(path), [paddle.static.InputSpec(shape, x.dtype, "x")])


def save(name: str, folder: Path) -> None:
    """Write the model where `paddle.inference.Config(folder, name)` finds it."""
    x = example_input(name).numpy()
    write(build(name), x, folder / name, x.shape)


if __name__ == "__main__":
    save(sys.argv[2], Path(sys.argv[1]))
