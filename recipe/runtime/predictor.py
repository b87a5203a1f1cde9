"""Hand Paddle's predictors only configurations that they can run."""

import ctypes
import functools
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType
from typing import Any

# The oneDNN passes that fail in 3.3.1, and the operators on which they do.
BROKEN_PASSES = {
    # The first two passes take these operators' float64 attributes for float32.
    "onednn_placement_pass": (
        "bilinear_interp",
        "bilinear_interp_v2",
        "nearest_interp",
        "nearest_interp_v2",
        "pad",
    ),
    "conv_activation_onednn_fuse_pass": ("leaky_relu",),
    # This one asks a fused convolution for an attribute that its pattern does not match.
    "conv_concat_activation_onednn_fuse_pass": ("concat",),
}


def raw(getter: Callable[[], str]) -> bytes:
    """Config returns its buffers as text, so binary ones arrive inside the error."""
    try:
        return getter().encode()
    except UnicodeDecodeError as error:
        return bytes(error.object)


def read_program(config: Any) -> bytes:
    if config.model_from_memory():
        return raw(config.prog_file)
    folder = Path(os.fsdecode(raw(config.model_dir)))
    candidates = (
        os.fsdecode(raw(config.prog_file)),
        folder / "__model__.json",
        folder / "__model__",
    )
    for path in map(Path, candidates):
        # Paddle has its own message for a file that it cannot read.
        if os.access(path, os.R_OK) and path.is_file():
            return path.read_bytes()
    return b""


def is_json(program: bytes) -> bool:
    return program.lstrip().startswith(b"{")


def uses(program: bytes, operator: str) -> bool:
    name = operator.encode()
    # In a .pdmodel, an operator's type is protobuf field 3, which has the tag 0x1a.
    return (b'"1.%s"' % name if is_json(program) else bytes([0x1A, len(name)]) + name) in program


def memory_file() -> int:
    # conda's Python is built for a glibc without it, so os.memfd_create is missing.
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(b"paddle-model", 0)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), "cannot make a file in memory")
    return descriptor


class ModelFiles:
    """Names for a model that stays in memory: buffers often hold one that is stored encrypted."""

    def __init__(self, program: bytes, parameters: bytes) -> None:
        resources = ExitStack()
        weakref.finalize(self, resources.close)
        folder = Path(tempfile.mkdtemp())
        resources.callback(shutil.rmtree, folder, ignore_errors=True)
        links = {folder / "model.json": program, folder / "model.pdiparams": parameters}
        for link, content in links.items():
            stream = resources.enter_context(os.fdopen(memory_file(), "wb"))
            stream.write(content)
            stream.flush()
            link.symlink_to(f"/proc/self/fd/{stream.fileno()}")
        self.names = list(map(str, links))


# A predictor reads its files again whenever it is cloned.
files_in_use: weakref.WeakKeyDictionary[Any, ModelFiles] = weakref.WeakKeyDictionary()


def make_runnable(config: Any, core: ModuleType) -> ModelFiles | None:
    """Adjust the configuration, and return any files that were made for it."""
    program = read_program(config)
    # Programs that stay in the old IR have passes of the same names, which work.
    is_pir = is_json(program) or config.new_ir_enabled()
    if is_pir and core.is_compiled_with_onednn() and config.onednn_enabled():
        for name, operators in BROKEN_PASSES.items():
            if any(uses(program, operator) for operator in operators):
                config.delete_pass(name)
    if not (config.model_from_memory() and is_json(program)):
        return None
    # Paddle knows JSON only by a file's name, and crashes on reading it as protobuf.
    files = ModelFiles(program, raw(config.params_file))
    config.set_model(*files.names)
    return files


def guard_predictors(core: ModuleType) -> None:
    """Wrap everything in libpaddle that makes a predictor."""

    def guarded_function(create: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(create)
        def wrapper(config: Any) -> Any:
            config, files = prepared(config)
            return using(create(config), files)

        return wrapper

    def guarded_constructor(construct: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(construct)
        def wrapper(self: Any, config: Any, *arguments: Any) -> None:
            config, files = prepared(config)
            construct(self, config, *arguments)
            using(self, files)

        return wrapper

    def sharing_files(derive: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(derive)
        def wrapper(self: Any, *arguments: Any) -> Any:
            return using(derive(self, *arguments), files_in_use.get(self))

        return wrapper

    def prepared(config: Any) -> tuple[Any, ModelFiles | None]:
        if not isinstance(config, core.AnalysisConfig):
            return config, None
        # Its owner may go on to use the original for another model.
        copy = core.AnalysisConfig(config)
        return copy, make_runnable(copy, core)

    def using(predictor: Any, files: ModelFiles | None) -> Any:
        if files:
            files_in_use[predictor] = files
        return predictor

    for wrap, owner, name in (
        (guarded_function, core, "create_predictor"),
        (guarded_function, core, "create_paddle_predictor"),
        (guarded_constructor, core.AnalysisPredictor, "__init__"),
        (guarded_constructor, core.PaddleInferPredictor, "__init__"),
        (guarded_constructor, core.PredictorPool, "__init__"),
        (sharing_files, core.AnalysisPredictor, "clone"),
        (sharing_files, core.PaddleInferPredictor, "clone"),
        (sharing_files, core.PredictorPool, "retrieve"),
    ):
        setattr(owner, name, wrap(getattr(owner, name)))
