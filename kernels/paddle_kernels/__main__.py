"""python -m paddle_kernels [MODEL]"""

import argparse
import re
import sys
from importlib.util import find_spec
from pathlib import Path


def shape(text: str) -> list[int]:
    if not re.fullmatch(r"\d+(,\d+)*", text):
        raise argparse.ArgumentTypeError(f"{text!r} is no shape. Write it as 1,3,48,320.")
    return [int(size) for size in text.split(",")]


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m paddle_kernels",
        description="Show this CPU and the vector target, and compare results and times with "
        "Paddle's own kernels.",
    )
    parser.add_argument(
        "model",
        nargs="?",
        metavar="MODEL",
        help="an inference model: show what the engine takes of it, and where the time goes",
    )
    parser.add_argument(
        "--shape",
        type=shape,
        action="append",
        default=[],
        help="the shape to time, as in 1,3,48,320: once for each of the model's inputs",
    )
    options = parser.parse_args()
    model = options.model
    if model is not None and not (model and Path(model).exists()):
        parser.error(f"there is no model at {model!r}. Name its .json or .pdmodel, or its folder.")
    if not find_spec("paddle"):
        sys.exit("error: this Python has no Paddle. Install paddlepaddle, then paddle-kernels.")

    from . import report

    report.show_machine()
    if model is None:
        return 0 if report.show_comparison() else 1
    from .engine.report import show

    show(Path(model), options.shape)
    return 0


if __name__ == "__main__":
    sys.exit(main())
