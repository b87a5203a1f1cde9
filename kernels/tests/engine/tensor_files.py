"""The files in which tests/programs/run_stretch.cc takes and gives tensors."""

from pathlib import Path

import numpy as np


def write_tensor(path, array):
    header = np.array([array.ndim, *array.shape], "<i8")
    Path(path).write_bytes(header.tobytes() + array.astype("<f4").tobytes())


def read_tensor(path):
    data = Path(path).read_bytes()
    (rank,) = np.frombuffer(data, "<i8", 1)
    shape = np.frombuffer(data, "<i8", rank, 8)
    return np.frombuffer(data, "<f4", offset=8 + 8 * rank).reshape(shape)
