"""Index by lists, arrays and masks.

Paddle does that right only on a contiguous tensor, with no negative step and no None before such an
index. Any other call is split in two: the slices make a view, and the rest goes to a copy of that.
"""

from types import ModuleType
from typing import Any

from .scalars import name_of
from .wrapping import replace

Index = list[Any]

ALL = slice(None)
REAL = (int, float)
# Paddle converts an assigned integer to float32, which holds no larger one exactly.
EXACT_INTEGERS = 2**24
# A smaller number is zero as a float16, but Paddle may convert it to a larger one.
TINY = 1e-15


def is_mask(entry: Any) -> bool:
    return name_of(getattr(entry, "dtype", None)) == "bool"


def split(index: Index) -> tuple[Index, Index]:
    """Give two indices, of which the first only makes a view, that together do the same."""
    view: Index = []
    rest: Index = []
    for entry in index:
        if entry is None or isinstance(entry, slice):
            view.append(entry)
            rest.append(ALL)
            continue
        if entry is ...:
            view.append(entry)
        elif not isinstance(entry, bool):
            view += [ALL] * (entry.ndim if is_mask(entry) else 1)
        rest.append(entry)
    return view, rest


def split_awkward_indices(paddle: ModuleType) -> None:
    import numpy as np

    tensor_type = paddle.Tensor
    read, write = tensor_type._getitem_dygraph, tensor_type._setitem_dygraph
    reads_views_by_one_index = not paddle.__version__.startswith("3.2.")

    def parse(tensor: Any, item: Any) -> tuple[Index, bool]:
        """Give the entries in the form that libpaddle takes, and whether it gets them wrong."""
        if type(item) is tensor_type and tensor.is_contiguous():
            return [item], False
        index = list(item) if isinstance(item, tuple) else [item]
        has_array = has_new_axis = is_awkward = False
        for position, entry in enumerate(index):
            kind = type(entry)
            if kind is slice:
                is_awkward = is_awkward or (entry.step is not None and entry.step < 0)
            elif entry is None:
                has_new_axis = True
            elif kind is not int:
                if is_list := isinstance(entry, (list, tuple, range)):
                    index[position] = np.array(entry)
                if is_list or kind is bool or getattr(entry, "ndim", 0) > 0 or is_mask(entry):
                    has_array, is_awkward = True, is_awkward or has_new_axis
        return index, has_array and (is_awkward or not tensor.is_contiguous())

    def get(tensor: Any, item: Any) -> Any:
        if type(item) is tensor_type and reads_views_by_one_index:
            return read(tensor, (item,))
        index, must_split = parse(tensor, item)
        if must_split and not (reads_views_by_one_index and len(index) == 1):
            view, index = split(index)
            if any(entry is not ALL for entry in view):
                tensor = read(tensor, tuple(view))
            # Tensor.contiguous would cut the tensor itself loose from its base.
            if not tensor.is_contiguous():
                tensor = tensor.clone()
        return read(tensor, tuple(index))

    def put(tensor: Any, item: Any, value: Any) -> None:
        # A number goes under a mask by masked_fill_, which knows about strides.
        is_filling = isinstance(value, REAL) and not tensor.is_contiguous() and is_mask(item)
        index, must_split = ([item], False) if is_filling else parse(tensor, item)
        if isinstance(value, tensor_type):
            is_dense = value.is_dense() and tensor.is_dense()
            overlaps = is_dense and value._is_shared_buffer_with(tensor)
            # Otherwise the value would change while it is being assigned.
            if overlaps and any(getattr(entry, "ndim", 0) for entry in index):
                value = value.clone()
        elif type(value) is int and abs(value) > EXACT_INTEGERS and "int" in name_of(tensor.dtype):
            return put(tensor, item, np.array(value, name_of(tensor.dtype)))
        elif type(value) is float and 0 < abs(value) < TINY and name_of(tensor.dtype) == "float16":
            value *= 0
        if must_split:
            view, index = split(index)
            copy = read(tensor, tuple(view)).clone()
            write(copy, tuple(index), value)
            index = [entry for entry in view if entry is not None]
            value = copy.reshape(read(tensor, tuple(index)).shape)
        write(tensor, tuple(index), value)

    replace(tensor_type, "__getitem__", lambda _: get)
    replace(tensor_type, "__setitem__", lambda _: put)
