"""Times a model in ONNX Runtime or OpenVINO, in a process that has no Paddle."""

import functools
import importlib
import os
from pathlib import Path
from typing import Any

import numpy as np

from .answering import Work, best_time, serve
from .comparison import require_output

THREADS = int(os.environ.get("OMP_NUM_THREADS", 1))


def in_onnx_runtime(file: str, x: Any) -> Work:
    onnxruntime = importlib.import_module("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(file, options)
    return lambda: session.run(None, {"x": x})[0]


def in_openvino(file: str, x: Any) -> Work:
    settings = {"INFERENCE_NUM_THREADS": THREADS, "INFERENCE_PRECISION_HINT": "f32"}
    # Pinned to the first core, it would lose to any other job that runs there.
    settings |= {"PERFORMANCE_HINT": "LATENCY", "ENABLE_CPU_PINNING": False}
    core = importlib.import_module("openvino").Core()
    request = core.compile_model(file, "CPU", settings).create_infer_request()
    return lambda: request.infer([x])[0]


@functools.lru_cache(1)
def prepare(rival: str, model: str) -> Work:
    file = f"{model}.tidied.onnx" if rival.endswith("tidied") else f"{model}.onnx"
    make = in_openvino if rival == "OpenVINO" else in_onnx_runtime
    work = make(file, np.load(f"{model}.npz")["x"])
    # The second run is the first that can reuse anything.
    for _ in range(2):
        require_output(Path(model), work())
    return work


if __name__ == "__main__":
    serve(lambda *case: best_time(prepare(*case)))
