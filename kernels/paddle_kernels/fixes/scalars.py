"""Convert between tensors and Python's numbers."""

from types import ModuleType
from typing import Any

from .wrapping import Function, wrap


def fix_truth(base: ModuleType) -> None:
    def truth(is_positive: Function, tensor: Any) -> bool:
        if tensor.size == 1 and tensor._is_initialized():
            return bool(tensor.item())
        return bool(is_positive(tensor))

    wrap(base.core.eager.Tensor, "__bool__", truth)
