"""Write generated models as cases for run_subgraph, with what eager mode gives for each.

subgraph_cases FOLDER COUNT PRECISION
Of so many seeds, those whose model is a single subgraph are written.
"""

import os
import sys
import warnings
from pathlib import Path

import numpy as np
import paddle
from agreement import Child, Lost, warm_up
from subgraph_files import write_case

from paddle_kernels.engine import partition


def write_cases(seed, precision, files, runs):
    parts = partition(files[0].read_bytes(), files[1])
    if len(parts.subgraphs) != 1:
        return
    (subgraph,), operators = parts.subgraphs, parts.program.main.operators
    fed = [op.results[0] for op in operators if op.kind == "data"]
    # A .pdmodel lists its last input first.
    fed += [op.results[0] for op in reversed(operators) if op.kind == "feed"]
    fetched = [op.reads[0] for op in operators if op.kind == "fetch"]
    if not (set(subgraph.inputs) <= set(fed) and set(subgraph.outputs) <= set(fetched)):
        return
    for run, tolerances in runs:
        # Eager mode's shapes for an empty batch are not always those of a predictor.
        if run.name == "again" or (run.name == "empty" and any(one.size for one in run.singles)):
            continue
        # These may be refused, and are then answered by Paddle, which is not here.
        may_refuse = {"Reduce", "Scan", "GridSample"} & {node.kind for node in subgraph.nodes}
        if (run.name != "plain" and may_refuse) or ".squeeze(" in str(run.model.lines):
            continue
        folder = Path(f"case-{seed}-{run.name}")
        folder.mkdir()
        write_case(
            folder / "case",
            subgraph,
            [run.pair[fed.index(one)] for one in subgraph.inputs],
            precision,
        )
        for place, index in enumerate(map(fetched.index, subgraph.outputs)):
            expected = run.singles[index], run.exacts[index], tolerances[index]
            np.savez(folder / f"expected{place}", *expected)


def main(folder, count, precision):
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
        write_cases(seed, precision, *child.call("prepared", precision))


if __name__ == "__main__":
    main(*sys.argv[1:])
