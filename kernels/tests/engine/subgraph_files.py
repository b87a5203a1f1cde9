"""The files that tests/programs/run_subgraph.cc reads and writes."""

import io
import struct
from pathlib import Path

import numpy as np


def write_case(path, subgraph, inputs, precision="float32"):
    # Reading an output needs neither Paddle nor the package.
    from paddle_kernels.engine.halving import halved
    from paddle_kernels.engine.serialization import Serializer

    if precision == "float16":
        (subgraph,) = halved([subgraph])
    file, stored = io.BytesIO(), {}
    file.write(bytes(8))

    def store(array):
        """All the memory that a view spans, since the description keeps its strides."""
        if (key := (array.ctypes.data, array.shape, array.strides, array.dtype)) in stored:
            return stored[key], False
        span = sum(
            (size - 1) * stride for size, stride in zip(array.shape, array.strides, strict=True)
        )
        count = span // array.itemsize + 1 if array.size else 0
        start = stored[key] = file.tell()
        file.write(np.lib.stride_tricks.as_strided(array, [count], [array.itemsize]).tobytes())
        file.write(bytes(-file.tell() % 8))
        return start, False

    inputs = [np.asarray(one, order="C") for one in inputs]
    description = Serializer(store).encode({"subgraph": subgraph, "inputs": inputs})
    Path(path).write_bytes(struct.pack("<q", file.tell()) + file.getvalue()[8:] + description)


def read_tensor(path, dtype="float32"):
    data = Path(path).read_bytes()
    (rank,) = np.frombuffer(data, "<i8", 1)
    shape = np.frombuffer(data, "<i8", rank, 8)
    return np.frombuffer(data, dtype, offset=8 + 8 * rank).reshape(shape)
