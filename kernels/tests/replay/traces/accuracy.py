"""Write the cases as traces, and judge what the replays made of them. Needs numpy.

accuracy FOLDER                    write FOLDER/library and FOLDER/paddle
accuracy FOLDER RESULTS...         print the worst errors as JSON

A file of results lies in the folder of its trace, and is named after the CPU that made it.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from . import element_cases
from .case import Case
from .layer_cases import layer_cases
from .operator_trace import new_trace, read_result

DTYPES = ("float32", "float64")


def library_cases() -> Iterator[Case]:
    for dtype in DTYPES:
        yield from element_cases.common_cases(dtype)
        yield from element_cases.broadcast_cases(dtype)
    yield from element_cases.activation_cases()
    yield from layer_cases()


def paddle_cases() -> Iterator[Case]:
    for dtype in DTYPES:
        # The softmax in Paddle's headers clips at 64 below a row's largest value.
        yield from element_cases.common_cases(dtype, lowest_logit=-64)
        yield from element_cases.paddle_only_cases(dtype)


TRACES = {"library": library_cases, "paddle": paddle_cases}


def write(folder: Path) -> None:
    with new_trace(folder) as trace:
        for case in TRACES[folder.name]():
            inputs = [trace.constant(values) for values in case.inputs]
            like_output = case.inputs[0] if case.side_output else case.formula(*case.inputs)
            out = trace.compute(
                case.name, like_output.shape, inputs, case.attributes, case.in_place
            )
            trace.output(inputs[case.side_output] if case.side_output else out)


def ulps(actual: Any, exact: Any, magnitude: Any) -> Any:
    """Infinite where only one of the two is NaN, or where they are different infinities."""
    rounded, largest = exact.astype(actual.dtype), np.finfo(actual.dtype).max
    spacing = np.spacing(np.minimum(np.abs(magnitude).astype(actual.dtype), largest / 2 * 1.5))
    error = np.abs(actual.astype(np.longdouble) - exact) / spacing
    agree = ((actual == rounded) & np.isinf(actual)) | (np.isnan(actual) & np.isnan(rounded))
    return np.where(agree, 0, np.where(np.isfinite(error), error, np.inf))


def judge(trace: str, results: list[Path]) -> Iterator[dict[str, Any]]:
    """Give a row for each CPU, kernel and dtype, which describes its worst case."""
    streams = {path.name: path.open("rb") for path in results}
    errors: dict[tuple[str, str, str], list[tuple[float, str]]] = defaultdict(list)
    for case in TRACES[trace]():
        dtype = case.inputs[0].dtype.name
        wide = [values.astype(np.longdouble) for values in case.inputs]
        exact = case.formula(*wide)
        magnitude = case.magnitude(*wide) if case.magnitude else exact
        shapes, attributes = [x.shape for x in wide], [float(a) for a in case.attributes]
        description = f"shapes {shapes}, attributes {attributes}{', in place' * case.in_place}"
        for cpu, stream in streams.items():
            found = errors[cpu, case.name, dtype]
            if (actual := read_result(stream, exact.shape, dtype)) is not None:
                error = ulps(actual, exact, magnitude).ravel()
                worst = error.argmax()
                values = f"{actual.flat[worst]} for {exact.flat[worst]} at {worst}"
                found.append((float(error[worst]), f"{values}, with {description}"))
    for (cpu, kernel, dtype), found in errors.items():
        error, example = max(found, default=(np.inf, "it declined every case"))
        names = {"cpu": cpu, "kernel": kernel, "dtype": dtype}
        yield {**names, "error": error, "example": example, "cases": len(found)}


def main(folder: Path, *results: Path) -> None:
    np.seterr(all="ignore")
    if results:
        by_trace = {name: [path for path in results if path.parent.name == name] for name in TRACES}
        print(json.dumps([row for name, paths in by_trace.items() for row in judge(name, paths)]))
    else:
        for name in TRACES:
            write(folder / name)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
