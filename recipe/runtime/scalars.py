"""Hand C++ a Python number where the caller gave a numpy array of one element."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from numpy import ndarray

# It declares each operator on one line, with its parameters in the order that Python passes them.
HEADER = Path(__file__).parent.parent / "include/paddle/phi/api/include/api.h"
FLOAT_TYPES = ("float ", "double ")


def float_parameters() -> Iterator[tuple[str, list[int]]]:
    """Each operator that has floating-point parameters, with their positions."""
    # People delete headers to make a container smaller, which must not break the import.
    lines = HEADER.read_text(encoding="utf-8").splitlines() if HEADER.exists() else []
    for line in lines:
        if line.startswith("PADDLE_API") and (", float " in line or ", double " in line):
            start, _, rest = line.partition("(")
            parameters = enumerate(rest.split(", "))
            yield start.split()[-1], [i for i, text in parameters if text.startswith(FLOAT_TYPES)]


def converting(operator: Callable[..., Any], positions: list[int]) -> Callable[..., Any]:
    @functools.wraps(operator)
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        for i in positions:
            if i < len(arguments) and isinstance(arguments[i], ndarray):
                arguments = (*arguments[:i], arguments[i].item(), *arguments[i + 1 :])
        # Keywords have aliases that the header does not know, so each of them is looked at.
        for name, value in keywords.items():
            if isinstance(value, ndarray) and value.size == 1:
                keywords[name] = value.item()
        return operator(*arguments, **keywords)

    return wrapper


def accept_arrays(operators: dict[str, Any]) -> None:
    for name, positions in float_parameters():
        if name in operators:
            operators[name] = converting(operators[name], positions)
