"""Shows what the engine takes of a model, what it leaves and why, and where the time goes."""

import sys
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from paddle import inference

from .. import library
from ..predictor.making import origin_of
from .division import Division, divide
from .prepared import engine

SUFFIXES = (".json", ".pdmodel")
# For an axis whose size the model leaves open, if it is not the batch's.
OPEN_SIZE = 320
RUNS = 5


def files_of(model: Path) -> tuple[Path, Path]:
    programs = [one for end in SUFFIXES for one in sorted(model.glob(f"*{end}"))] or [model]
    for program in programs:
        if program.suffix in SUFFIXES and program.with_suffix(".pdiparams").is_file():
            return program, program.with_suffix(".pdiparams")
    sys.exit(
        f"error: {model} is no inference model. That is a .json or .pdmodel file, "
        "with a .pdiparams file of the same name beside it."
    )


def show_division(division: Division) -> None:
    stretches = division.stretches
    steps = sum(len(stretch.nodes) for stretch in stretches)
    print(f"\nTaken: {len(division.taken)} operators (steps: {steps}, stretches: {len(stretches)})")
    for kind, count in Counter(op.kind for op in division.taken).most_common():
        print(f"{count:6}  {kind}")
    print(f"\nLeft to Paddle: {len(division.left)} operators")
    for (kind, reason), count in Counter(division.left).most_common():
        print(f"{count:6}  {kind}: {reason}")


def feed(predictor: Any, division: Division, shapes: list[list[int]]) -> None:
    variables = [op.results[0] for op in division.program.operators if op.kind in ("data", "feed")]
    names = predictor.get_input_names()
    if shapes and len(shapes) != len(names):
        sys.exit(f"error: give one --shape for each of the model's inputs: {', '.join(names)}.")
    print()
    for index, (name, variable) in enumerate(zip(names, variables, strict=True)):
        declared = enumerate(variable.shape or (1,))
        shape = (
            shapes[index]
            if shapes
            else [n if n > 0 else OPEN_SIZE if axis else 1 for axis, n in declared]
        )
        print(f"Input {name}: {shape}")
        values = np.random.default_rng(0).random(shape).astype(variable.dtype or "float32")
        predictor.get_input_handle(name).copy_from_cpu(values)


def show_times(predictor: Any, division: Division) -> None:
    numbers = origin_of[predictor].stretch_numbers
    predictor.run()
    seconds: dict[str, Any] = defaultdict(float)
    clocks = [np.zeros(len(stretch.nodes) + 1) for stretch in division.stretches]
    for number, clock in zip(numbers, clocks, strict=False):
        engine().paddle_kernels_time(number, clock.ctypes.data)
    start = time.perf_counter()
    for _ in range(RUNS):
        predictor.run()
    total = time.perf_counter() - start
    for number in numbers:
        engine().paddle_kernels_time(number, None)
    for stretch, clock in zip(division.stretches, clocks, strict=True):
        for kind, spent in zip(
            [*(node.kind for node in stretch.nodes), "Output"], clock, strict=True
        ):
            seconds[kind] += spent
    seconds["Paddle's operators and executor"] = total - sum(seconds.values())
    print(f"\n{total / RUNS * 1e3:9.2f} ms a run")
    for kind, spent in sorted(seconds.items(), key=lambda item: -item[1]):
        if spent:
            print(f"{spent / RUNS * 1e3:9.2f} ms {spent / total:5.0%}  {kind}")


def show(model: Path, shapes: list[list[int]]) -> None:
    program, parameters = files_of(model)
    if not library.loaded():
        print(f"\nThe engine takes nothing: {library.obstacle()}.")
        return
    try:
        division = divide(program.read_bytes(), parameters)
    except Exception as error:
        sys.exit(
            f"error: the engine cannot read {program}, and would leave it to Paddle: {error!r}"
        )
    show_division(division)
    config = inference.Config(str(program), str(parameters))
    config.disable_glog_info()
    try:
        predictor = inference.create_predictor(config)
        feed(predictor, division, shapes)
        show_times(predictor, division)
    except (MemoryError, RuntimeError, ValueError) as error:
        cause = str(error).split("Error Message Summary:")[-1].strip("-\n ").splitlines()[0]
        sys.exit(f"error: {cause}\nGive each input's shape, as in --shape 1,3,48,320.")
