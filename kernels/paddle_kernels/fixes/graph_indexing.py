"""Index by lists, arrays and masks in a static graph.

Paddle miscounts the axes after None and after a mask of several axes. Unless such an index comes
first, it also misaligns an assigned value that lacks some of the tensor's axes.
"""

import sys
from types import ModuleType
from typing import Any

from .indexing import Index, is_mask, split
from .wrapping import Function, wrap


def is_array(entry: Any) -> bool:
    return isinstance(entry, (list, tuple, range)) or getattr(entry, "ndim", 0) > 0


def has_new_axis_before_array(index: Index) -> bool:
    first = next((place for place, entry in enumerate(index) if entry is None), len(index))
    return any(map(is_array, index[first:]))


def count_axes_right(variable_index: ModuleType) -> None:
    import numpy as np

    paddle = sys.modules["paddle"]

    def with_simple_masks(indices: tuple[Any, ...]) -> Index:
        index: Index = []
        for written in indices:
            is_constant = isinstance(written, list) and not paddle.utils._contain_var(written)
            entry = np.array(written) if is_constant else written
            if is_mask(entry) and entry.ndim > 1 and len(indices) > 1:
                where = (np.argwhere if isinstance(entry, np.ndarray) else paddle.nonzero)(entry)
                index += [where[:, axis] for axis in range(entry.ndim)]
            else:
                index.append(written)
        return index

    def reading(read: Function, x: Any, indices: Any) -> Any:
        if not isinstance(indices, tuple):
            return read(x, indices)
        index = with_simple_masks(indices)
        if has_new_axis_before_array(index):
            view, index = split(index)
            x = read(x, tuple(view))
        return read(x, tuple(index))

    def writing(write: Function, x: Any, indices: Any, values: Any) -> Any:
        if not (isinstance(indices, tuple) and any(map(is_array, indices))):
            return write(x, indices, values)
        index = with_simple_masks(indices)
        is_aligned = is_array(index[0]) or getattr(values, "ndim", 0) in (0, x.ndim)
        if is_aligned and not has_new_axis_before_array(index):
            return write(x, tuple(index), values)
        # Reading from a tensor of positions tells where each value belongs.
        shape = paddle.shape(x)
        positions = paddle.arange(x.numel()).reshape(shape)[indices]
        return write(x, ..., write(x.flatten().clone(), positions, values).reshape(shape))

    wrap(variable_index, "_getitem_static", reading)
    wrap(variable_index, "_setitem_static", writing)
