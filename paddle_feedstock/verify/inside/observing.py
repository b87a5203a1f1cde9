"""Run an example, and sum up each array that it prints or leaves in a variable."""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import paddle

Summary = tuple[str, float, float]
# Each LAPACK may choose its own signs for singular vectors and eigenvectors.
ANY_SIGN = re.compile(r"\.(svd|eig|eigh|svd_lowrank|pca_lowrank)(:|$)")
NUMBERS: tuple[type, ...] = (bool, int, float, complex, np.number, np.bool_)
# Steps of this angle never repeat, so no two places in an array get the same weight.
GOLDEN_ANGLE = 2.399963229728653
MOST_PARTS = 8
# An example with a larger array fails, and so is never recorded. It could exhaust a board's memory.
MOST_ELEMENTS = 4_000_000


def summary(kind: str, array: Any, any_sign: bool) -> Summary:
    """The type and shape, the root mean square, and a sum in which each place has its own weight.

    The root mean square shows a wrong scale. The sum shows a wrong sign, order or single element.
    """
    if array.size > MOST_ELEMENTS:
        raise MemoryError(f"an array of {array.size} elements is too large for an example")
    flat = np.abs(array.ravel()) if any_sign else array.ravel()
    flat = np.concatenate([flat.real, flat.imag]) if flat.dtype.kind == "c" else flat
    flat = flat.astype("float64")
    form = f"{kind}[{'x'.join(map(str, array.shape))}]"
    for name, found in {"nan": np.isnan, "inf": np.isposinf, "-inf": np.isneginf}.items():
        form += f"+{count}{name}" if (count := found(flat).sum()) else ""
    # The limit keeps the squares of the largest float64 values finite.
    flat = np.clip(np.nan_to_num(flat, posinf=0, neginf=0), -1e100, 1e100)
    flat /= np.sqrt(max(flat.size, 1))
    weights = np.cos(GOLDEN_ANGLE * np.arange(flat.size))
    # Neither sum uses BLAS, which is among the things under test.
    return form, float(np.sqrt((flat * flat).sum())), float((flat * weights).sum())


def arrays(label: str, value: Any) -> Iterator[tuple[str, str, Any]]:
    """The label, the type's name and the numbers of each array that a value holds."""
    if isinstance(value, paddle.Tensor) and value._is_initialized():
        kind = str(value.dtype).removeprefix("paddle.")
        if value.is_sparse():
            yield label, kind, value.values().numpy()
        else:
            yield label, kind, (value.astype("float32") if kind == "bfloat16" else value).numpy()
            if value.is_leaf and not value.stop_gradient:
                yield from arrays(f"{label}.grad", value.grad)
    elif isinstance(value, np.ndarray) and value.dtype.kind in "biufc":
        yield label, value.dtype.name, value
    elif isinstance(value, NUMBERS):
        yield label, "number", np.array(value)
    elif isinstance(value, list | tuple) and all(isinstance(part, NUMBERS) for part in value):
        if value:
            yield label, "list", np.array(value)
    elif isinstance(value, list | tuple):
        for index, part in enumerate(value[:MOST_PARTS]):
            yield from arrays(f"{label}.{index}", part)
    elif isinstance(value, dict):
        yield from arrays(label, list(value.values()))
    elif isinstance(value, paddle.nn.Layer) and paddle.in_dynamic_mode():
        # After an optimizer's step, the result is in the parameters.
        yield from arrays(label, value.parameters()[:2])


class Observed(ast.NodeTransformer):
    """Hand `__observe__` the value of each expression statement, or what it would print."""

    def visit_Expr(self, node: ast.Expr) -> ast.Expr:
        call = node.value
        is_print = isinstance(call, ast.Call) and getattr(call.func, "id", "") == "print"
        values = call.args if isinstance(call, ast.Call) and is_print else [call]
        observe = ast.Name("__observe__", ast.Load())
        node.value = ast.Call(observe, [ast.Constant(node.lineno), *values], [])
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.FunctionDef:
        # to_static translates functions, and must find them as they were written.
        return node


def run(file: Path, name: str) -> dict[str, Summary]:
    """Labels are line numbers in the example, or the names of its variables."""
    summaries = {}
    any_sign = bool(ANY_SIGN.search(name))
    printed: list[Any] = []

    def note(label: str, value: Any) -> None:
        for part, kind, array in arrays(label, value):
            summaries[part] = summary(kind, array, any_sign)

    def observe(line: int, *values: Any) -> None:
        printed.extend(values)
        note(str(line), values[0] if len(values) == 1 else values)

    tree = ast.fix_missing_locations(Observed().visit(ast.parse(file.read_bytes())))
    module = sys.modules["__main__"] = ModuleType("__main__")
    # Some examples count on upstream's test tool to import paddle for them.
    vars(module).update(__file__=str(file), __observe__=observe, paddle=paddle)
    exec(compile(tree, file, "exec"), vars(module))
    for variable, value in list(vars(module).items()):
        # A plain integer is a setting, and a name with two underscores is Python's own.
        is_result = not isinstance(value, int) and not variable.startswith("__")
        if is_result and not any(value is seen for seen in printed):
            note(variable, value)
    return summaries
