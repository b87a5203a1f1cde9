"""Move a tensor to storage of its own before an in-place operator changes its data type."""

import functools
from collections.abc import Callable
from typing import Any

import paddle

Operator = Callable[..., Any]

TO_BOOL = (
    *("equal_", "not_equal_", "less_than_", "less_equal_", "greater_than_", "greater_equal_"),
    *("logical_and_", "logical_or_", "logical_xor_", "logical_not_"),
)
INTEGER_TO_FLOAT = ("divide_", "exp_", "expm1_", "log_", "log2_", "log10_", "log1p_")
# For each operator, whether these arguments give a result of another type than x's.
CHANGES_TYPE: dict[str, Callable[..., bool]] = {
    "cast_": lambda x, dtype: x.dtype != dtype,
    "abs_": lambda x: x.is_complex(),
    **dict.fromkeys(TO_BOOL, lambda x, *_: x.dtype != paddle.bool),
    **dict.fromkeys(INTEGER_TO_FLOAT, lambda x, *_: x.is_integer()),
}


def sparing_views(operator: Operator, changes_type: Callable[..., bool]) -> Operator:
    @functools.wraps(operator)
    def wrapper(x: Any, *arguments: Any, **keywords: Any) -> Any:
        is_dense = isinstance(x, paddle.Tensor) and x.is_dense() and x._is_initialized()
        if is_dense and changes_type(x, *arguments):
            # get_tensor() does not keep its owner alive, so the copy needs a name.
            copy = x.detach().clone()
            x.get_tensor()._share_data_with(copy.get_tensor())
        return operator(x, *arguments, **keywords)

    return wrapper


def spare_views(operators: dict[str, Any]) -> None:
    for name, changes_type in CHANGES_TYPE.items():
        operators[name] = sparing_views(operators[name], changes_type)
