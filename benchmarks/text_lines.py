"""Draw lines of known text for a real OCR model, and decode its output. This needs ONNX Runtime.

text_lines draw MODEL KIND COUNT             write MODEL.npz, with ONNX Runtime's float32 output
text_lines read MODEL OUTPUT DICTIONARY      print the true lines, and what each precision read
"""

import itertools
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime  # type: ignore[import-not-found]
from PIL import Image, ImageDraw, ImageFilter, ImageFont  # type: ignore[import-not-found]
from subgraph_files import read_tensor  # type: ignore[import-not-found]

from .pages import VOCABULARY

# What PaddleOCR subtracts from a detector's input, and divides it by.
PAGE_MEAN, PAGE_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def drawn(text: str, size: tuple[int, int], points: int, ink: int, paper: int) -> Any:
    image, middle = Image.new("L", size, paper), (size[0] / 2, size[1] / 2)
    ImageDraw.Draw(image).text(middle, text, ink, ImageFont.load_default(points), anchor="mm")
    return image


def line(kind: str, seed: int) -> tuple[str, Any]:
    """A text, and its three planes as the model takes them."""
    chance = np.random.default_rng(seed)
    text = str(chance.choice(VOCABULARY.split()))
    if kind == "white word":
        page = np.asarray(drawn(text, (224, 96), 48, 255, 0)) / 255
        return text, [(page - m) / d for m, d in zip(PAGE_MEAN, PAGE_DEVIATION, strict=True)]
    if kind == "clean":
        text += f" {chance.integers(20, 100)}"
        pixels = np.asarray(drawn(text, (192, 48), 34, 0, 255))
    else:
        # Faint, blurred and noisy, so that float32 misreads some too.
        image = drawn(text, (128, 48), 32, int(chance.integers(60, 130)), 210)
        pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(chance.uniform(1.5, 3))))
        pixels = (pixels + chance.normal(0, chance.uniform(5, 20), pixels.shape)).clip(0, 255)
    return text, [pixels / 127.5 - 1] * 3


def draw(model: str, kind: str, count: str) -> None:
    texts, images = zip(*(line(kind, seed) for seed in range(int(count))), strict=True)
    x = np.array(images, "float32")
    (expected,) = onnxruntime.InferenceSession(f"{model}.onnx").run(None, {"x": x})
    np.savez(f"{model}.npz", x=x, expected=expected, texts=texts)


def read(model: str, output: str, dictionary: str) -> None:
    # The first class is CTC's blank, and the last a space.
    characters = ["", *filter(None, Path(dictionary).read_text("utf-8").split("\n")), " "]

    def decoded(scores: Any) -> list[str]:
        runs = (itertools.groupby(classes) for classes in scores.argmax(-1))
        return ["".join(characters[number] for number, _ in one) for one in runs]

    saved = np.load(f"{model}.npz")
    lines = saved["texts"].tolist(), decoded(saved["expected"]), decoded(read_tensor(Path(output)))
    print(json.dumps(lines))


if __name__ == "__main__":
    {"draw": draw, "read": read}[sys.argv[1]](*sys.argv[2:])
