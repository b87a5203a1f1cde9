"""Write generated models as cases for run_stretch, with what eager mode gives for each.

stretch_cases FOLDER COUNT    of so many seeds, those whose model is a single stretch are written
"""

import os
import sys
import warnings
from pathlib import Path

import numpy as np
import paddle
from agreement import Child, Lost, warm_up
from tensor_files import write_tensor

from paddle_kernels.engine import divide

# Model.save adds this to every model.
LAST_OUTPUT = np.float32([2])


def write_cases(seed, files, runs):
    division = divide(files[0].read_bytes(), files[1])
    if len(division.stretches) != 1:
        return
    (stretch,), operators = division.stretches, division.program.operators
    fed = [op.results[0] for op in operators if op.kind == "data"]
    # A .pdmodel lists its last input first.
    fed += [op.results[0] for op in reversed(operators) if op.kind == "feed"]
    fetched = [op.reads[0] for op in operators if op.kind == "fetch"]
    if not (set(stretch.inputs) <= set(fed) and set(stretch.outputs) <= set(fetched)):
        return
    for name, pair, outputs, tolerance in runs:
        # Eager mode's shapes for an empty batch are not always those of a predictor.
        if name == "again" or (name == "empty" and any(output.size for output in outputs)):
            continue
        folder = Path(f"case-{seed}-{name}")
        folder.mkdir()
        (folder / "stretch").write_bytes(stretch.serialize())
        for place, variable in enumerate(stretch.inputs):
            write_tensor(folder / f"input{place}", pair[fed.index(variable)])
        expected = [
            [*outputs, LAST_OUTPUT][fetched.index(variable)] for variable in stretch.outputs
        ]
        np.savez(folder / "expected", *expected, tolerance=tolerance)


def main(folder, count):
    warnings.simplefilter("ignore")
    paddle.disable_signal_handler()
    os.chdir(folder)
    warm_up()
    child = Child()
    for seed in range(int(count)):
        try:
            child.call("prepare", child.call("draw", seed), seed)
        except Lost:
            continue
        write_cases(seed, *child.call("prepared"))


if __name__ == "__main__":
    main(*sys.argv[1:])
