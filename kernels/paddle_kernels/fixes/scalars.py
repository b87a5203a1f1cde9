"""Convert between tensors and Python's numbers."""

import ctypes
import functools
import math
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

# Hashing or comparing one of Paddle's types takes up to a microsecond, so they are known by id.
# Each entry keeps its type alive, and with that its id.
_names: dict[int, tuple[str, object]] = {}
MOST_NAMES = 256


def name_of(dtype: object) -> str:
    if not (entry := _names.get(id(dtype))):
        entry = str(dtype).removeprefix("paddle."), dtype
        if len(_names) < MOST_NAMES:
            _names[id(dtype)] = entry
    return entry[0]


def readable(tensor: Any) -> Any:
    """numpy lacks some types, and is given their bits as integers."""
    is_lacking = name_of(tensor.dtype) in ("bfloat16", "float8_e4m3fn", "float8_e5m2")
    return tensor.astype("float32") if is_lacking else tensor


def convert_to_numbers(paddle: ModuleType) -> None:
    def converting(kind: type, original: Function) -> Function:
        def convert(tensor: Any) -> Any:
            if tensor._is_initialized() and math.prod(tensor.shape) == 1:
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


def promote_in_products(paddle: ModuleType) -> None:
    """Cast an integer tensor up, where `@` would cast the other operand down."""

    def promoting(original: Function) -> Function:
        def multiply(tensor: Any, other: Any) -> Any:
            if "int" in name_of(tensor.dtype) and hasattr(other, "dtype"):
                dtype = name_of(other.dtype)
                if "float" in dtype or dtype == "int64" != name_of(tensor.dtype):
                    tensor = tensor.astype(dtype)
            return original(tensor, other)

        return multiply

    replace(paddle.Tensor, "__matmul__", promoting)


def accept_arrays(libpaddle: ModuleType) -> None:
    native.install("array_arguments", ctypes.c_void_p(ctypes.CDLL(libpaddle.__file__)._handle))
