"""NOT PADDLE. The part of paddle.inference that RapidOCR calls, with only our engine behind it.

Paddle's binary would hand each subgraph's tensors to the engine, and run what the engine leaves.
Here the engine must leave nothing.
"""

import ctypes
import os
import sys
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np


class Config:
    def __init__(self, program: str, parameters: str) -> None:
        self.program, self.parameters = Path(program), Path(parameters)

    def ignore(self, *settings: object) -> None:
        """These settings steer Paddle's own passes and executor."""

    delete_pass = disable_glog_info = disable_gpu = enable_memory_optim = ignore
    switch_ir_optim = switch_use_feed_fetch_ops = ignore


class Handle:
    def copy_from_cpu(self, array: Any) -> None:
        self.array = np.ascontiguousarray(array)

    def copy_to_cpu(self) -> Any:
        return self.array


class Predictor:
    """It serves a model with one input and one output."""

    def __init__(self, library: ctypes.CDLL, config: Config) -> None:
        self.library, self.config = library, config
        self.handles = {"input": Handle(), "output": Handle()}

    @cached_property
    def prepared(self) -> Any:
        """RapidOCR also makes a predictor that it never runs, so the model is read on first use."""
        from paddle_kernels.engine import partition
        from paddle_kernels.engine.runtime import Prepared

        parts = partition(self.config.program.read_bytes(), self.config.parameters)
        if parts.left or len(parts.subgraphs) != 1:
            sys.exit(f"The engine leaves a part of {self.config.program} to Paddle: {parts.left}")
        return Prepared(self.library, parts.subgraphs)

    def run(self) -> None:
        (self.handles["output"].array,) = self.prepared.run(0, [self.handles["input"].array])

    def get_input_names(self) -> list[str]:
        return ["input"]

    def get_output_names(self) -> list[str]:
        return ["output"]

    def get_input_handle(self, name: str) -> Handle:
        return self.handles[name]

    get_output_handle = get_input_handle

    def try_shrink_memory(self) -> None:
        """Paddle's allocator is not here to be shrunk."""


def install(site: str) -> ctypes.CDLL:
    """Take Paddle's place among the modules. Return the kernel library that `site` holds."""
    sys.path.append(site)
    # The library links to the names of Paddle's functions, which the stand-in defines.
    ctypes.CDLL(f"{site}/paddle/libs/libcommon.so")
    library = ctypes.CDLL(f"{site}/paddle_kernels/libpaddle_kernels.so")
    # The official wheel's Python describes the .pdmodel format. Its __init__ files need the binary.
    for name in ("paddle", "paddle.base", "paddle.inference"):
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__path__ = [str(Path(os.environ["WHEEL_TEXT"], *name.split(".")))]
    vars(sys.modules["paddle.inference"]).update(
        Config=Config, create_predictor=lambda config: Predictor(library, config)
    )
    return library
