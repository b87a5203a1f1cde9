"""The models that PaddleOCR uses today, from PaddleX's definitions. This module needs PaddleX.

paddlex_models FOLDER NAME WEIGHTS    save one of them. WEIGHTS is the folder of PP-OCRv6 small

Only PP-OCRv6 small has its real weights. The others are seeded.
"""

import importlib
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from paddle import nn
from paddle.nn import functional

from . import BOTH_DETECTORS, models, pages

Tensor = Any
CLASSES = 18710
SLANET_STEPS = 200


class Forward(nn.Layer):  # type: ignore[misc]
    """PaddleX's own `forward` takes and gives lists of arrays, and so cannot be exported."""

    def __init__(self, inner: nn.Layer, function: Callable[[Any, Tensor], Tensor]) -> None:
        super().__init__()
        self.inner, self.function = inner, function

    def forward(self, x: Tensor) -> Tensor:
        return self.function(self.inner, x)


def definition(task: str, module: str, name: str) -> Any:
    return getattr(
        importlib.import_module(f"paddlex.inference.models.{task}.modeling.{module}"), name
    )


def made(kind: Any, weights: Path | None = None, **settings: Any) -> Any:
    config = kind.config_class(**settings)
    if not weights:
        return kind(config)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.safetensors").symlink_to(weights)
        return kind.from_pretrained(folder, config=config, convert_from_hf=True)


def with_head(model: Any, x: Tensor) -> Tensor:
    return model.head(model.model(x))


def detector(size: str, weights: Path | None = None) -> nn.Layer:
    kind = definition("text_detection", f"pp_ocrv6_{size}_det", f"PPOCRV6{size.title()}Det")
    return Forward(made(kind, weights), with_head)


def both_detectors(folder: Path) -> nn.Layer:
    """It does the work of both, and the seeded medium one barely moves the small one's result."""
    medium, small = detector("medium"), detector("small", folder / "PP-OCRv6_det_small.safetensors")
    models.calibrate(medium, paddle.to_tensor(pages.as_input(0, 320, 320)[None]))
    return Forward(nn.LayerList([small, medium]), lambda both, x: both[0](x) + both[1](x) * 1e-6)


def recogniser(weights: Path | None = None, **settings: Any) -> nn.Layer:
    kind = definition("text_recognition", "pp_ocrv6_small_rec", "PPOCRV6SmallRec")
    return Forward(made(kind, weights, head_out_channels=CLASSES, **settings), with_head)


def medium_recogniser() -> nn.Layer:
    """The small one's class, with wider stages. The last two halve the height."""
    stages, before = [], 128
    for stage, (count, width) in enumerate(((1, 128), (3, 256), (7, 512), (3, 768))):
        first = [3, before, width, [2, 1] if stage > 1 else 1, stage == 0]
        stages.append([first, *([3, width, width, 1, i % 2 == 1] for i in range(1, count))])
        before = width
    backbone = {"stem_channels": [3, 64, 128], "block_configs": stages}
    return recogniser(backbone_config=backbone, hidden_size=192)


def rt_detr_scores(model: Any, x: Tensor) -> Tensor:
    """Up to its top-k, which with seeded weights would magnify each runtime's rounding."""
    levels = model.backbone(x)[-len(model.encoder_input_proj) :]
    levels = model.encoder([model.encoder_input_proj[i](one) for i, one in enumerate(levels)])
    levels = [model.decoder_input_proj[i](one) for i, one in enumerate(levels)]
    tokens = model.enc_output(
        paddle.concat([one.flatten(2) for one in levels], 2).transpose([0, 2, 1])
    )
    return paddle.concat([model.enc_score_head(tokens), model.enc_bbox_head(tokens)], 2)


def slanet_structure(model: Any, x: Tensor) -> Tensor:
    """Its head as a loop, which can be exported. It gives the mean of the steps' probabilities."""
    features, head, classes = model.backbone(x), model.head, model.config.out_channels

    def step(count: Tensor, hidden: Tensor, last: Tensor, total: Tensor) -> list[Tensor]:
        hidden, _ = head.structure_attention_cell(
            hidden, features, functional.one_hot(last, classes)
        )
        scores = head.structure_generator(hidden)
        return [count + 1, hidden, scores.argmax(1), total + functional.softmax(scores)]

    start = [paddle.zeros([1], "int64"), paddle.zeros([1, model.config.hidden_size])]
    start += [paddle.zeros([1], "int64"), paddle.zeros([1, classes])]
    ends = paddle.static.nn.while_loop(lambda count, *_: count < SLANET_STEPS, step, start)
    return ends[-1] / SLANET_STEPS


def uvdoc_grid(model: Any, x: Tensor) -> Tensor:
    """Up to its grid_sample, which with seeded weights would magnify each runtime's rounding."""
    small = functional.interpolate(x, model.upsample_size, mode="bilinear", align_corners=True)
    grid = model.head(paddle.concat(model.backbone(small), 1))
    return functional.interpolate(grid, x.shape[2:], mode="bilinear", align_corners=True)


# Each model's constructor, which takes the folder of real weights, and the shape of its input.
MODELS: dict[str, tuple[Callable[[Path], nn.Layer], list[int]]] = {
    "v6 medium det": (lambda _: detector("medium"), [1, 3, 640, 640]),
    "v6 small det": (
        lambda folder: detector("small", folder / "PP-OCRv6_det_small.safetensors"),
        [1, 3, 640, 640],
    ),
    BOTH_DETECTORS: (both_detectors, [1, 3, 640, 640]),
    "v6 medium rec": (lambda _: medium_recogniser(), [6, 3, 48, 320]),
    "v6 small rec": (
        lambda folder: recogniser(folder / "PP-OCRv6_rec_small.safetensors"),
        [6, 3, 48, 320],
    ),
    "RT-DETR": (
        lambda _: Forward(
            made(definition("object_detection", "rt_detr", "RTDETR")).model, rt_detr_scores
        ),
        [1, 3, 640, 640],
    ),
    "SLANet": (
        lambda _: Forward(
            made(definition("table_structure_recognition", "slanet", "SLANet")), slanet_structure
        ),
        [1, 3, 488, 488],
    ),
    "UVDoc": (
        lambda _: Forward(made(definition("image_unwarping", "uvdoc", "UVDocNet")), uvdoc_grid),
        [1, 3, 640, 640],
    ),
}


def save(folder: Path, name: str, weights: Path) -> None:
    make, (batch, _, height, width) = MODELS[name]
    x = np.stack([pages.as_input(seed, height, width) for seed in range(batch)])
    paddle.seed(0)
    model = make(weights)
    if "small" not in name:
        models.calibrate(model, paddle.to_tensor(x))
    # As in PaddleOCR's own exports, the batch is dynamic, and so is the size of a page or a line.
    dynamic = {"det": [None, 3, None, None], "rec": [None, 3, height, None]}
    models.write(model, x, folder / name, dynamic.get(name[-3:], x.shape))


if __name__ == "__main__":
    save(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
