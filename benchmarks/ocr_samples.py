"""Give a real OCR model real text, since on noise its output is flat and any comparison passes.

ocr_samples MODEL N C H W    beside MODEL.onnx, write an input, its output and the tidied model
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime  # type: ignore[import-not-found]

from . import pages
from .tidying import tidy

# A page of this height has one line, which starts at the margin.
ONE_LINE = 90


def text(seed: int, height: int, width: int) -> Any:
    """A page, or where there is no room for one, the start of a line."""
    if height > ONE_LINE:
        image = pages.draw(seed, (width, height)).image
    else:
        left, top = pages.MARGIN, pages.MARGIN - 6
        image = pages.draw(seed, (640, ONE_LINE)).image.crop(
            (left, top, left + width, top + height)
        )
    return np.asarray(image, "float32").transpose(2, 0, 1) / 127.5 - 1


if __name__ == "__main__":
    model = sys.argv[1]
    batch, _, height, width = map(int, sys.argv[2:])
    x = np.ascontiguousarray([text(seed, height, width) for seed in range(batch)])
    (expected,) = onnxruntime.InferenceSession(f"{model}.onnx").run(None, {"x": x})
    np.savez(f"{model}.npz", x=x, expected=expected)
    tidy(Path(f"{model}.onnx"), Path(f"{model}.tidied.onnx"))
