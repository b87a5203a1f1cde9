"""Print the MiB that a model takes, in a process that has held no other.

memory_use PROGRAM PARAMETERS SHAPE...    it runs on each shape in turn, and `shrink` gives back
"""

import gc
import json
import re
import sys
from pathlib import Path

import numpy as np
from model import Model, configure, predict
from paddle import inference


def mebibytes(field):
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def main(program, parameters, *steps):
    # Paddle's own first predictor loads much that belongs to no model.
    small = Model([1, 2], ["x @ w(2, 2)"]).save(Path(program).with_name("small"))
    predict(inference.create_predictor(configure(small)), np.ones([1, 2], "float32"))
    Path("/proc/self/clear_refs").write_text("5")
    start = mebibytes("VmRSS")
    predictor = inference.create_predictor(configure([program, parameters]))
    figures = {"peak of loading": mebibytes("VmHWM") - start, "after": []}
    for step in steps:
        if step == "shrink":
            predictor.try_shrink_memory()
        elif step == "delete":
            del predictor
            gc.collect()
        else:
            predict(predictor, np.ones(json.loads(step), "float32"))
        figures["after"].append(mebibytes("VmRSS") - start)
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
