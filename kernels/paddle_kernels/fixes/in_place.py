"""Move a tensor to storage of its own before an in-place operator changes its data type."""

import functools
import sys
from types import ModuleType
from typing import Any

from .scalars import name_of
from .wrapping import Function, replace

TO_BOOL = (
    *("equal_", "not_equal_", "less_than_", "less_equal_", "greater_than_", "greater_equal_"),
    *("logical_and_", "logical_or_", "logical_xor_", "logical_not_"),
)
INTEGER_TO_FLOAT = ("divide_", "exp_", "expm1_", "log_", "log2_", "log10_", "log1p_")
INTEGERS = {"uint8", "int8", "int16", "int32", "int64"}
COMPLEX = {"complex64", "complex128"}
NUMBERS = {"float16", "bfloat16", "float32", "float64", *INTEGERS, *COMPLEX}
# For each operator, the types that it changes. cast_ changes all but the one that it is given.
CHANGED_TYPES = {
    "cast_": None,
    "abs_": COMPLEX,
    **dict.fromkeys(TO_BOOL, NUMBERS),
    **dict.fromkeys(INTEGER_TO_FLOAT, INTEGERS),
}


def spare_views(operators: ModuleType) -> None:
    tensor_type = sys.modules["paddle.base.core"].eager.Tensor

    def sparing(changed: set[str] | None, operator: Function) -> Function:
        def operate(x: Any, *rest: Any, **keywords: Any) -> Any:
            will_change = isinstance(x, tensor_type) and (
                name_of(x.dtype) in changed if changed else name_of(x.dtype) != name_of(rest[0])
            )
            if will_change and x.is_dense() and x._is_initialized():
                # get_tensor() does not keep its owner alive, so the copy needs a name.
                copy = x.detach().clone()
                x.get_tensor()._share_data_with(copy.get_tensor())
            return operator(x, *rest, **keywords)

        return operate

    for name, changed in CHANGED_TYPES.items():
        replace(operators, name, functools.partial(sparing, changed))
