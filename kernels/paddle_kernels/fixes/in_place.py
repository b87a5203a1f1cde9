"""Move a tensor to storage of its own before an in-place operator changes its data type."""

import functools
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .scalars import name_of
from .wrapping import Function, replace

TO_BOOL = (
    *("equal_", "not_equal_", "less_than_", "less_equal_", "greater_than_", "greater_equal_"),
    *("logical_and_", "logical_or_", "logical_xor_", "logical_not_"),
)
INTEGER_TO_FLOAT = ("divide_", "exp_", "expm1_", "log_", "log2_", "log10_", "log1p_")
# For each operator, whether x's type and the other arguments give a result of another type.
CHANGES_TYPE: dict[str, Callable[[str, tuple[Any, ...]], bool]] = {
    "cast_": lambda dtype, rest: dtype != name_of(rest[0]),
    "abs_": lambda dtype, _: "complex" in dtype,
    **dict.fromkeys(TO_BOOL, lambda dtype, _: dtype != "bool"),
    **dict.fromkeys(INTEGER_TO_FLOAT, lambda dtype, _: "int" in dtype),
}


def spare_views(operators: ModuleType) -> None:
    tensor_type = sys.modules["paddle.base.core"].eager.Tensor

    def sparing(changes_type: Function, operator: Function) -> Function:
        def operate(x: Any, *rest: Any, **keywords: Any) -> Any:
            will_change = isinstance(x, tensor_type) and changes_type(name_of(x.dtype), rest)
            if will_change and x.is_dense() and x._is_initialized():
                # get_tensor() does not keep its owner alive, so the copy needs a name.
                copy = x.detach().clone()
                x.get_tensor()._share_data_with(copy.get_tensor())
            return operator(x, *rest, **keywords)

        return operate

    for name, changes_type in CHANGES_TYPE.items():
        replace(operators, name, functools.partial(sparing, changes_type))
