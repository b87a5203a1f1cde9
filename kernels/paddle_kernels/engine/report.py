"""Shows what the engine takes of a model, what it leaves and why, and where the time goes."""

import re
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from paddle import inference

from .. import library
from ..predictor.api import rewritten_of
from .formats.parameters import Mismatch
from .partitioning import FEEDS, Partition, partition

SUFFIXES = (".json", ".pdmodel")
# For an axis whose size the model leaves open, if it is not the batch's.
OPEN_SIZE = 320
RUNS = 5
PADDLES_ERRORS = (IndexError, MemoryError, NotImplementedError, OSError, RuntimeError, ValueError)


def files_of(model: Path) -> tuple[Path, Path]:
    programs = [one for end in SUFFIXES for one in sorted(model.glob(f"*{end}"))] or [model]
    for program in programs:
        if program.suffix in SUFFIXES and program.with_suffix(".pdiparams").is_file():
            return program, program.with_suffix(".pdiparams")
    sys.exit(
        f"error: {model} is no inference model. That is a .json or .pdmodel file, "
        "with a .pdiparams file of the same name beside it."
    )


def reason_in(error: Exception) -> str:
    """Paddle puts the call stacks of the export and of its own code before its reason."""
    text = str(error)
    starts = [found.start() for found in re.finditer(r"^\s*(\(\w+\) |\w+Error: )", text, re.M)]
    lines = [line.strip() for line in text[starts[-1] if starts else 0 :].splitlines()]
    return re.sub(r" \(at \S+:\d+\)", "", "\n".join(filter(None, lines)))


def show_partition(parts: Partition) -> None:
    taken = [op.kind for subgraph in parts.subgraphs for op in subgraph.operators]
    steps = sum(len(subgraph.steps) for subgraph in parts.subgraphs)
    print(f"\nTaken: {len(taken)} operators (nodes: {steps}, subgraphs: {len(parts.subgraphs)})")
    for kind, count in Counter(taken).most_common():
        print(f"{count:6}  {kind}")
    print(f"\nLeft to Paddle: {len(parts.left)} operators")
    for (kind, reason), count in Counter(parts.left).most_common():
        print(f"{count:6}  {kind}: {reason}")


def feed(predictor: Any, parts: Partition, shapes: list[list[int]]) -> bool:
    """Returns whether a size had to be guessed."""
    feeds = [op for op in parts.program.main.operators if op.kind in FEEDS]
    variables = {op.attributes.get("name", op.results[0].name): op.results[0] for op in feeds}
    names = predictor.get_input_names()
    if shapes and len(shapes) != len(names):
        sys.exit(f"error: give one --shape for each of the model's inputs: {', '.join(names)}.")
    print()
    for index, name in enumerate(names):
        declared = enumerate(variables[name].shape or (1,))
        guess = [size if size > 0 else OPEN_SIZE if axis else 1 for axis, size in declared]
        shape = shapes[index] if shapes else guess
        print(f"Input {name}: {shape}", flush=True)
        values = np.random.default_rng(0).random(shape).astype(variables[name].dtype or "float32")
        predictor.get_input_handle(name).copy_from_cpu(values)
    return not shapes and any(-1 in (one.shape or ()) for one in variables.values())


def show_times(predictor: Any) -> None:
    predictor.run()
    rewritten = rewritten_of(predictor)
    step_kinds = rewritten.step_kinds if rewritten else []
    clocks = [np.zeros(len(kinds) + 1) for kinds in step_kinds]
    for index, clock in enumerate(clocks):
        rewritten.prepared.time_into(index, clock)
    start = time.perf_counter()
    for _ in range(RUNS):
        predictor.run()
    total = time.perf_counter() - start
    seconds: dict[str, Any] = defaultdict(float)
    for index, (kinds, clock) in enumerate(zip(step_kinds, clocks, strict=True)):
        rewritten.prepared.time_into(index, None)
        for kind, spent in zip([*kinds, "Output"], clock, strict=True):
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
    config, is_guessed = inference.Config(str(program), str(parameters)), False
    config.disable_glog_info()
    try:
        predictor = inference.create_predictor(config)
        parts = partition(program.read_bytes(), parameters)
        show_partition(parts)
        is_guessed = feed(predictor, parts, shapes)
        show_times(predictor)
    except Mismatch as error:
        print(f"\nThe engine takes nothing: {error}.")
    except PADDLES_ERRORS as error:
        advice = (
            "\nThe input's shape was a guess. To try another, add --shape 1,3,48,320 or the like."
        )
        sys.exit(f"error: {reason_in(error)}{advice * is_guessed}")
