"""Reads a .pdiparams file. It holds no names: its tensors come in the order of their names."""

import math
import mmap
import struct
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from paddle.base.proto import framework_pb2 as proto

from .graph import Variable
from .old_names import DTYPES

# Bytes in an element of bool, int16, float16, uint8, int8, bfloat16, complex64 and complex128.
OTHER_SIZES = {0: 1, 1: 2, 4: 2, 20: 1, 21: 1, 22: 2, 23: 8, 24: 16}


class Parameter(NamedTuple):
    # Its part of the file. Any of these, joined in their order, make a file again.
    record: memoryview
    # None for a type that the engine has no use for.
    array: Any


def read_parameters(
    source: bytes | Path, variables: dict[str, Variable]
) -> dict[Variable, Parameter]:
    """Gives views of the source. Raises ValueError unless it fits the model."""
    if not variables:
        return {}
    data: bytes | mmap.mmap
    if isinstance(source, Path):
        with source.open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    else:
        data = source
    parameters: dict[Variable, Parameter] = {}
    position = 0
    for name, variable in sorted(variables.items()):
        start, array = position, None
        # Two versions, a count of sequence levels, and the length of the description.
        *zeros, length = struct.unpack_from("<IQIi", data, position)
        position += 20 + length
        tensor = proto.VarType.TensorDesc.FromString(data[position - length : position])
        shape, dtype = tuple(tensor.dims), DTYPES.get(tensor.data_type, "")
        if any(zeros) or (shape, dtype) != (variable.shape, variable.dtype):
            raise ValueError(f"the parameters do not fit the model at {name}")
        if dtype:
            array = np.frombuffer(data, dtype, math.prod(shape), position).reshape(shape)
            position += array.nbytes
        else:
            position += math.prod(shape) * OTHER_SIZES[tensor.data_type]
        parameters[variable] = Parameter(memoryview(data)[start:position], array)
    if position != len(data):
        raise ValueError("the parameters are more than the model has")
    return parameters
