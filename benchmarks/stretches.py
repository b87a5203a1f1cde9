"""Prepare a model for the engine's own program, and judge its output. This module needs Paddle.

stretches write MODEL FOLDER    write the files `stretch` and `x`
stretches check MODEL OUTPUT
"""

import sys
from pathlib import Path

from tensor_files import read_tensor, write_tensor  # type: ignore[import-not-found]

from .comparison import require_output


def write(path: Path, folder: Path) -> None:
    # Only this half needs Paddle, which is slow to import.
    from paddle_kernels.engine import divide

    from .saved_model import SavedModel

    model = SavedModel(path)
    division = divide(model.program.read_bytes(), path.with_suffix(".pdiparams"))
    # No Paddle runs under this qemu, so whatever the engine left would go uncounted.
    if division.left:
        raise SystemExit(f"the engine leaves a part of {model.name} to Paddle: {division.left}")
    (stretch,) = division.stretches
    (folder / "stretch").write_bytes(stretch.serialize())
    write_tensor(folder / "x", model.x)


def check(path: Path, output: Path) -> None:
    require_output(path, read_tensor(output))


if __name__ == "__main__":
    {"write": write, "check": check}[sys.argv[1]](*map(Path, sys.argv[2:]))
