"""Run a model that the driver has had saved. This module needs Paddle, and not the driver."""

from pathlib import Path
from typing import Any

import numpy as np
import paddle

from .comparison import require_output


class SavedModel:
    def __init__(self, path: Path) -> None:
        """The path is that of the model's files, without their suffixes."""
        self.path, self.name = path, path.name
        self.x = np.load(f"{path}.npz")["x"]
        self.program = next(filter(Path.exists, map(path.with_suffix, (".json", ".pdmodel"))))

    def config(self, onednn: bool = True) -> Any:
        """With `onednn`, this is the default, whatever a package makes of that."""
        config = paddle.inference.Config(str(self.program), f"{self.path}.pdiparams")
        config.disable_glog_info()
        if not onednn:
            config.disable_onednn()
        return config

    def check(self, output: Any) -> None:
        require_output(self.path, output)
