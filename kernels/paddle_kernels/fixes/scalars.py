"""Convert between tensors and Python's numbers."""

import ctypes
import functools
from types import ModuleType
from typing import Any

from . import native
from .wrapping import Function, replace

CONVERSIONS = {
    "__nonzero__": bool,
    "__int__": int,
    "__index__": int,
    "__float__": float,
    "__complex__": complex,
}
# In eager mode these round a complex operand. In a graph, so do + and -, and a real operand too.
ROUNDING_OPERATORS = ("mul", "rmul", "truediv", "rtruediv", "pow", "rpow", "eq", "ne")


@functools.lru_cache(typed=True)
def name_of(dtype: object) -> str:
    return str(dtype).removeprefix("paddle.")


def readable(tensor: Any) -> Any:
    """numpy lacks some types, and is given their bits as integers."""
    is_lacking = name_of(tensor.dtype).startswith(("bfloat16", "float8"))
    return tensor.astype("float32") if is_lacking else tensor


def convert_to_numbers(paddle: ModuleType) -> None:
    def converting(kind: type, original: Function) -> Function:
        def convert(tensor: Any) -> Any:
            if tensor._is_initialized() and tensor.size == 1:
                return kind(readable(tensor).numpy(False).item())
            return original(tensor)

        return convert

    for name, kind in CONVERSIONS.items():
        replace(paddle.Tensor, name, functools.partial(converting, kind))
    replace(paddle.Tensor, "tolist", lambda original: lambda tensor: original(readable(tensor)))


def keep_double_operands(paddle: ModuleType) -> None:
    """Give the operator a tensor where it would round a Python number."""

    def as_tensor(number: complex) -> Any:
        real, imaginary = (paddle.full([], part, "float64") for part in (number.real, number.imag))
        return paddle.complex(real, imaginary) if isinstance(number, complex) else real

    def keeping(kinds: tuple[type[complex], ...], original: Function) -> Function:
        def operate(tensor: Any, other: Any, *rest: Any) -> Any:
            if isinstance(other, kinds) and name_of(tensor.dtype) in ("float64", "complex128"):
                other = as_tensor(other)
            return original(tensor, other, *rest)

        return operate

    for name in ROUNDING_OPERATORS:
        replace(paddle.Tensor, f"__{name}__", functools.partial(keeping, (complex,)))
    for name in (*ROUNDING_OPERATORS, "add", "radd", "sub", "rsub"):
        replace(paddle.pir.Value, f"__{name}__", functools.partial(keeping, (complex, float)))


def accept_arrays(libpaddle: ModuleType) -> None:
    native.install("array_arguments", ctypes.c_void_p(ctypes.CDLL(libpaddle.__file__)._handle))
