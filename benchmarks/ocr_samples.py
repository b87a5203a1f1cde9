"""Give a real OCR model real text, since on noise its output is flat and any comparison passes.

ocr_samples MODEL N C H W    beside MODEL.onnx, write an input, its output and the tidied model
"""

import sys
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-not-found]

from . import pages
from .tidying import tidy

if __name__ == "__main__":
    model = sys.argv[1]
    batch, _, height, width = map(int, sys.argv[2:])
    x = np.ascontiguousarray([pages.as_input(seed, height, width) for seed in range(batch)])
    (expected,) = onnxruntime.InferenceSession(f"{model}.onnx").run(None, {"x": x})
    np.savez(f"{model}.npz", x=x, expected=expected)
    tidy(Path(f"{model}.onnx"), Path(f"{model}.tidied.onnx"))
