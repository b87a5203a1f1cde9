"""Runs under the counting qemu. Runs each predictor between markers.

linux_aarch64_worker MODEL...
"""

import os
import sys
from pathlib import Path

import paddle

from .saved_model import SavedModel


def run_between_markers(model: SavedModel) -> None:
    predictor = paddle.inference.create_predictor(model.config())
    inputs = [paddle.to_tensor(model.x)]
    # The first run also builds the predictor's list of kernels.
    predictor.run(inputs)
    print(model.name, flush=True)
    os.getsid(0)
    (output,) = predictor.run(inputs)
    os.getsid(0)
    model.check(output.numpy())


if __name__ == "__main__":
    for path in sys.argv[1:]:
        run_between_markers(SavedModel(Path(path)))
