"""Runs under the counting qemu. Runs a model twice in ncnn, between markers.

ncnn_worker MODEL FOLDER PRECISION    the folder holds what pnnx made of the model
"""

import os
import sys
from pathlib import Path

import numpy as np

from .comparison import require_output


def run_between_markers(model: Path, folder: Path, precision: str) -> None:
    # The riscv64 wheel lacks a symbol that only half precision needs.
    sys.setdlopenflags(os.RTLD_LAZY)
    import ncnn  # type: ignore[import-not-found]

    net = ncnn.Net()
    net.opt.num_threads = 1
    net.opt.use_bf16_storage = False
    for use in ("packed", "storage", "arithmetic"):
        setattr(net.opt, f"use_fp16_{use}", precision == "float16")
    net.load_param(str(folder / "model.ncnn.param"))
    net.load_model(str(folder / "model.ncnn.bin"))
    (x,) = np.load(f"{model}.npz")["x"]
    for run in ("first", "second"):
        extractor = net.create_extractor()
        extractor.input("in0", ncnn.Mat(x).clone())
        print(run, flush=True)
        os.getsid(0)
        _, output = extractor.extract("out0")
        os.getsid(0)
    # ncnn has no axis for the batch.
    require_output(model, np.array(output)[None], precision)


if __name__ == "__main__":
    run_between_markers(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
