"""Hand Paddle's predictors only configurations that they can run."""

import ctypes
import functools
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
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


@contextmanager
def as_files(program: bytes, parameters: bytes) -> Iterator[list[str]]:
    """The contents stay in memory: buffers often hold models that were stored encrypted."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as streams:
        links = {Path(folder, "model.json"): program, Path(folder, "model.pdiparams"): parameters}
        for link, content in links.items():
            stream = streams.enter_context(os.fdopen(memory_file(), "wb"))
            stream.write(content)
            stream.flush()
            link.symlink_to(f"/proc/self/fd/{stream.fileno()}")
        yield list(map(str, links))


def memory_file() -> int:
    # conda's Python is built for a glibc without it, so os.memfd_create is missing.
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(b"paddle-model", 0)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), "cannot make a file in memory")
    return descriptor


@contextmanager
def runnable(config: Any, core: ModuleType) -> Iterator[Any]:
    """A copy of the configuration, since its owner may go on to use it for another model."""
    config = core.AnalysisConfig(config)
    program = read_program(config)
    # Programs that stay in the old IR have passes of the same names, which work.
    is_pir = is_json(program) or config.new_ir_enabled()
    if is_pir and core.is_compiled_with_onednn() and config.onednn_enabled():
        for name, operators in BROKEN_PASSES.items():
            if any(uses(program, operator) for operator in operators):
                config.delete_pass(name)
    if config.model_from_memory() and is_json(program):
        # Paddle knows JSON only by a file's name, and crashes on reading it as protobuf.
        with as_files(program, raw(config.params_file)) as files:
            config.set_model(*files)
            yield config
    else:
        yield config


def guard_predictors(core: ModuleType) -> None:
    """Wrap everything in libpaddle that makes a predictor from a configuration."""

    def guarded(create: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(create)
        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            with ExitStack() as stack:

                def prepared(value: Any) -> Any:
                    is_config = isinstance(value, core.AnalysisConfig)
                    return stack.enter_context(runnable(value, core)) if is_config else value

                named = {key: prepared(value) for key, value in keywords.items()}
                return create(*map(prepared, arguments), **named)

        return wrapper

    for name in ("create_predictor", "create_paddle_predictor"):
        setattr(core, name, guarded(getattr(core, name)))
    for kind in (core.AnalysisPredictor, core.PaddleInferPredictor, core.PredictorPool):
        kind.__init__ = guarded(kind.__init__)
