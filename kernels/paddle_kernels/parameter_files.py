"""Find the tensors in a .pdiparams file, without reading their values.

The file holds no names. It is one record for each persistable parameter, in the order of their
names, and any of those records, joined in that order, make such a file again.
"""

import math
import mmap
import os
import struct
from collections.abc import Iterable, Iterator
from typing import IO, Any, NamedTuple

# The name and the size in bytes of each type, by its number in Paddle's framework.proto.
DTYPES = {
    0: ("bool", 1),
    1: ("int16", 2),
    2: ("int32", 4),
    3: ("int64", 8),
    4: ("float16", 2),
    5: ("float32", 4),
    6: ("float64", 8),
    20: ("uint8", 1),
    21: ("int8", 1),
    22: ("bfloat16", 2),
    23: ("complex64", 8),
    24: ("complex128", 16),
    32: ("float8_e4m3fn", 1),
    33: ("float8_e5m2", 1),
    36: ("uint16", 2),
    37: ("uint32", 4),
    38: ("uint64", 8),
}
# Paddle's tensors have at most nine axes, and its sequences a few levels.
MAX_AXES, MAX_LOD_LEVELS, MAX_DESCRIPTION_BYTES = 9, 64, 128
DTYPE_TAG, SIZE_TAG = 0x08, 0x10

File = IO[bytes] | mmap.mmap


class Record(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    has_lod: bool
    # Where in the file the record starts, where its values start, and where both end.
    start: int
    values: int
    end: int


def varints(data: bytes) -> Iterator[int]:
    number = shift = 0
    for byte in data:
        number, shift = number | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            yield number
            number = shift = 0


def read_record(file: File, start: int, size: int) -> Record:
    position = start

    def skip(count: int) -> None:
        nonlocal position
        position += count
        if position > size:
            raise ValueError(f"it is cut short: it has {size:,} bytes of at least {position:,}")

    def read(layout: str) -> tuple[Any, ...]:
        file.seek(position)
        skip(count := struct.calcsize(layout))
        return struct.unpack(layout, file.read(count))

    def require(condition: bool) -> None:
        if not condition:
            raise ValueError(
                f"it is damaged at byte {start:,}" if start else "it is not a file of parameters"
            )

    version, lod_levels = read("<IQ")
    require(version == 0 and lod_levels <= MAX_LOD_LEVELS)
    for _ in range(lod_levels):
        (lod_bytes,) = read("<Q")
        require(lod_bytes % 8 == 0)
        skip(lod_bytes)
    version, length = read("<II")
    require(version == 0 and length <= MAX_DESCRIPTION_BYTES)
    # The description is a protobuf message, with the type and then the size of each axis.
    (description,) = read(f"{length}s")
    numbers = list(varints(description))
    tags, shape = numbers[::2], tuple(numbers[3::2])
    require(len(numbers) % 2 == 0 and tags == [DTYPE_TAG, *[SIZE_TAG] * len(shape)])
    require(description[-1] < 0x80 and numbers[1] in DTYPES)
    require(len(shape) <= MAX_AXES and all(axis < 2**63 for axis in shape))
    dtype, element_size = DTYPES[numbers[1]]
    values = position
    skip(math.prod(shape) * element_size)
    return Record(dtype, shape, lod_levels > 0, start, values, position)


def read_records(file: File) -> Iterator[Record]:
    """Raises a ValueError whose text, such as "it is cut short", can follow the file's name."""
    file.seek(0, os.SEEK_END)
    position, size = 0, file.tell()
    while position < size:
        record = read_record(file, position, size)
        position = record.end
        yield record


def records_by_name(file: File, names: Iterable[str]) -> dict[str, Record]:
    """`names` are those of the model's persistable parameters, which must be all that it holds."""
    names, records, found = sorted(names), read_records(file), {}
    for index, name in enumerate(names):
        if not (record := next(records, None)):
            raise ValueError(f"it holds {index} parameters, and the model has {len(names)}")
        found[name] = record
    if next(records, None):
        raise ValueError(f"it holds more parameters than the model's {len(names)}")
    return found
