"""Run a model that models.py has saved. This module needs Paddle, and not the driver."""

from pathlib import Path
from typing import Any

import numpy as np
import paddle

from .comparison import require_close


class SavedModel:
    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.name = folder, name
        with np.load(folder / f"{name}.npz") as arrays:
            self.x, self.expected = arrays["x"], arrays["expected"]

    def config(self, onednn: bool) -> Any:
        """Paddle's default is one thread, with oneDNN where the package has it."""
        config = paddle.inference.Config(str(self.folder), self.name)
        if not onednn:
            config.disable_onednn()
        return config

    def check(self, output: Any) -> None:
        require_close(self.name, output, self.expected)
