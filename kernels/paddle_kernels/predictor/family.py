"""Make Paddle's predictors for one model: the first, its clones, and those without the engine."""

import ctypes
import io
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from . import configuration, tensors
from .model_files import Writer, memory_file, naming_errors, writer_of
from .models import Model, check_parameter_folder, check_parameters, read_model

# Smaller parameters are not worth the calls that sharing them takes.
MIN_SHARED_ELEMENTS = 256
MANY_SUBGRAPHS = 100
# These change a weight for the sake of one operator, though others may read it too.
WEIGHT_EDITING_PASSES = (
    "matmul_v2_scale_fuse_pass",
    "conv_bn_fuse_pass",
    "conv_eltwiseadd_bn_fuse_pass",
    "conv_transpose_bn_fuse_pass",
    "conv_transpose_eltwiseadd_bn_fuse_pass",
    "depthwise_conv_bn_fuse_pass",
    "fc_gru_fuse_pass",
    "fc_lstm_fuse_pass",
)


class Api(NamedTuple):
    """Paddle's own functions for one of its two classes of predictor."""

    create: Callable[[Any], Any]
    clone: Callable[..., Any]
    # It gives a writable handle for a variable of any kind.
    handle: Callable[[Any, str], Any]


class Family:
    """A model as one Config describes it. It holds no descriptor, and no copy of a weight."""

    def __init__(self, given: Any, api: Api, core: ModuleType) -> None:
        # A program that makes no predictor should not pay for this import.
        from .. import engine

        program, self.parameters = configuration.sources(given)
        self.api, self.model = api, read_model(program, for_predictor=True)
        self.in_folder = not given.model_from_memory() and bool(
            configuration.path_from(given.model_dir)
        )
        self.check_parameters()
        self.config = configuration.adjusted(given, program, self.model.is_json, core)
        if given.model_from_memory():
            self.config.set_model_buffer(b"", 0, b"", 0)
        # Paddle's clones share the parameters of a .pdmodel that runs as it is. Those of JSON read
        # the files again, and those of a translated .pdmodel fail.
        self.shares_scope = not (self.model.is_json or given.new_ir_enabled())

        self.rewritten = None
        is_pipe = isinstance(self.parameters, Path) and self.parameters.is_fifo()
        if configuration.allows_engine(self.config, core) and not (self.in_folder or is_pipe):
            threads = configuration.threads_for(given)
            self.rewritten = engine.rewrite(self.model.program, self.parameters, threads)
        # The first predictor without the engine. Any others are its clones.
        self.first_fallback: Any = None
        self.fallback_lock = threading.Lock()

    def check_parameters(self) -> None:
        if self.in_folder:
            assert isinstance(self.parameters, Path)
            check_parameter_folder(self.model.parameters, self.parameters)
        else:
            check_parameters(self.model.parameters, self.parameters)

    @contextmanager
    def staged(self, with_engine: bool = True, is_first: bool = True) -> Iterator[Any]:
        """A Config for one new predictor. The files that it names last as long as the block."""
        config, model = type(self.config)(self.config), self.model
        program = model.program
        write: Writer | None = None
        for name in WEIGHT_EDITING_PASSES if model.has_shared_weights else ():
            config.delete_pass(name)
        if self.rewritten and with_engine:
            program, write = self.rewritten.program, self.rewritten.write_parameters
            # The engine chooses its own layouts, and this pass can fail on its list of inputs.
            config.delete_pass("transfer_layout_pass")
            # Their time grows with the square of the number of operators, and they save little.
            if len(self.rewritten.numbers) > MANY_SUBGRAPHS:
                config.delete_pass("inplace_pass")
                if not model.is_json:
                    config.delete_pass("constant_folding_pass")
        elif self.rewritten:
            write = self.rewritten.write_original_parameters
        elif config.model_from_memory():
            assert isinstance(self.parameters, bytes)
            write = writer_of(self.parameters)
        elif not is_first:
            self.check_parameters()
        with ExitStack() as files:
            # Paddle takes any buffer for a .pdmodel, and any file for a buffer once it has had one.
            if write and config.model_from_memory() and not model.is_json:
                set_buffers(config, program, write)
            elif write or not (is_first and is_named_rightly(model)):
                path = files.enter_context(memory_file(writer_of(program)))
                set_program_file(config, path, model.is_json)
                if write:
                    config.set_params_file(files.enter_context(memory_file(write)))
            with naming_errors(model.source):
                yield config
        if self.shares_scope:
            # Its clones will not read a buffer again.
            self.parameters = b""

    def create(self, with_engine: bool = True, is_first: bool = True) -> Any:
        with self.staged(with_engine, is_first) as config:
            return self.api.create(config)

    def clone(self, source: Any, with_engine: bool = True) -> Any:
        if self.shares_scope:
            return self.api.clone(source)
        clone = self.create(with_engine, is_first=False)
        for name, shape, _, is_constant in self.model.parameters or ():
            # The engine or one of Paddle's passes may have removed the parameter.
            if is_constant and math.prod(shape) >= MIN_SHARED_ELEMENTS:
                with suppress(RuntimeError):
                    handles = (self.api.handle(one, name) for one in (clone, source))
                    tensors.share_if_equal(*handles)
        # glibc would keep the clone's own copies for later use.
        ctypes.CDLL(None).malloc_trim(0)
        return clone

    def fallback(self) -> Any:
        """A new predictor of the model as it came."""
        with self.fallback_lock:
            if self.first_fallback is not None:
                return self.clone(self.first_fallback, with_engine=False)
            self.first_fallback = self.create(with_engine=False)
            return self.first_fallback


def set_buffers(config: Any, program: bytes, write: Writer) -> None:
    write(buffer := io.BytesIO())
    config.set_model_buffer(program, len(program), buffer.getvalue(), buffer.tell())


def set_program_file(config: Any, path: str, is_json: bool) -> None:
    # Paddle knows JSON by the end of the name, while the system stops reading it at the NUL.
    # A link with such a name would need a writable folder, and someone to remove it.
    config.set_prog_file(f"{path}\0.json" if is_json else path)


def is_named_rightly(model: Model) -> bool:
    """Paddle goes by the name, and crashes on JSON that it takes for a .pdmodel."""
    is_file = isinstance(model.source, Path) and not model.is_edited
    return is_file and str(model.source).endswith(".json") == model.is_json
