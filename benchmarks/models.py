"""The four whole models that the benchmarks run. This module needs Paddle, and not the driver."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import paddle
from paddle import nn
from paddle.nn import functional
from paddle.vision import models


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


def encoder() -> nn.Layer:
    return nn.TransformerEncoder(nn.TransformerEncoderLayer(256, 4, 1024, activation="gelu"), 2)


# Each model's constructor, and the shape of its one float32 input.
MODELS: dict[str, tuple[Callable[[], nn.Layer], list[int]]] = {
    "MobileNetV3": (models.mobilenet_v3_small, [1, 3, 224, 224]),
    "detector": (Detector, [1, 3, 320, 320]),
    "ResNet-18": (models.resnet18, [1, 3, 224, 224]),
    "encoder": (encoder, [1, 128, 256]),
}


def example_input(name: str) -> paddle.Tensor:
    return paddle.to_tensor(np.random.default_rng(0).standard_normal(MODELS[name][1], "float32"))


def build(name: str) -> nn.Layer:
    """Return the model in inference mode, with seeded random weights."""
    paddle.seed(0)
    model = MODELS[name][0]()
    # With batch_norm's initial statistics the outputs vanish, and any comparison of them passes.
    # At momentum 0, one pass in training mode replaces those statistics with the input's.
    for layer in model.sublayers():
        if isinstance(layer, nn.BatchNorm2D):
            layer._momentum = 0.0
    with paddle.no_grad():
        model(example_input(name))
    model.eval()
    return model


def save(name: str, folder: Path) -> None:
    """Write the model where `paddle.inference.Config(folder, name)` finds it.

    Its input, and the output that eager mode gives for that, go beside it.
    """
    model, x = build(name), example_input(name)
    np.savez(folder / f"{name}.npz", x=x.numpy(), expected=model(x).numpy())
    paddle.jit.save(model, str(folder / name), [paddle.static.InputSpec(x.shape, name="x")])


if __name__ == "__main__":
    for name in MODELS:
        save(name, Path(sys.argv[1]))
