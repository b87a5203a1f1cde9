"""Prepare a model for the engine's own program, and judge its output. This module needs Paddle.

subgraphs write MODEL FOLDER PRECISION    write the file `case`
subgraphs check MODEL OUTPUT PRECISION
"""

import sys
from pathlib import Path

from subgraph_files import read_tensor, write_case  # type: ignore[import-not-found]

from .comparison import require_output


def write(path: Path, folder: Path, precision: str) -> None:
    # Only this half needs Paddle, which is slow to import.
    from paddle_kernels.engine import partition

    from .saved_model import SavedModel

    model = SavedModel(path)
    parts = partition(model.program.read_bytes(), path.with_suffix(".pdiparams"))
    # No Paddle runs under this qemu, so whatever the engine left would go uncounted.
    if parts.left:
        raise SystemExit(f"the engine leaves a part of {model.name} to Paddle: {parts.left}")
    (subgraph,) = parts.subgraphs
    write_case(folder / "case", subgraph, [model.x], precision)


def check(path: Path, output: Path, precision: str) -> None:
    require_output(path, read_tensor(output), precision, is_ours=True)


if __name__ == "__main__":
    {"write": write, "check": check}[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4])
