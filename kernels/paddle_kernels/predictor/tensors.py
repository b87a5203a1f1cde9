"""Reach the tensors behind a predictor's handles. src/predictor/tensors.cc does the work."""

import ctypes
import functools
from importlib import import_module
from typing import Any

from ..fixes import native

Pointer = ctypes.c_void_p


@functools.cache
def library() -> ctypes.PyDLL:
    loaded = native.library()
    loaded.paddle_tensor_of.restype = Pointer
    return loaded


def address(bound: Any) -> Pointer:
    """The C++ object of a pybind11 instance, which has its address straight after its header."""
    return Pointer.from_address(id(bound) + object.__basicsize__)


def behind(handle: Any) -> Pointer:
    return Pointer(library().paddle_tensor_of(address(handle)))


def assign(target: Any, source: Any) -> None:
    """One handle gets the storage, the type, the shape and the LoD of another."""
    library().paddle_tensor_assign(behind(target), behind(source))


def share_if_equal(target: Any, source: Any) -> None:
    library().paddle_tensor_share_if_equal(behind(target), behind(source))


def unshare(handle: Any) -> None:
    library().paddle_tensor_unshare(behind(handle))


def gather(target: Pointer, source: Any) -> bool:
    """If the Tensor or DenseTensor is a strided view, copy its values in order, and say so."""
    dense = source.get_tensor() if hasattr(source, "get_tensor") else source
    if (outcome := library().paddle_tensor_gather(target, address(dense))) < 0:
        raise ValueError("This view cannot be copied. Give the predictor a contiguous tensor.")
    return bool(outcome)


def contiguous(tensor: Any) -> Any:
    """Tensor.contiguous would change the caller's tensor, so that it is a view no longer."""
    if not hasattr(tensor, "is_contiguous") or tensor.is_contiguous():
        return tensor
    copy = import_module("paddle").Tensor()
    gather(address(copy.get_tensor()), tensor)
    # A predictor matches tensors to its inputs by name, if it can.
    copy.name = tensor.name
    return copy
