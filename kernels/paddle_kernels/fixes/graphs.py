"""Export, translate and run static graphs."""

import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from .wrapping import Function, wrap

# Without these, each executor has a pool of threads, which a forked child lacks.
SERIAL_FLAGS = ("FLAGS_enable_pir_in_executor_trace_run", "FLAGS_new_executor_serial_run")


def run_on_the_calling_thread(base: ModuleType) -> None:
    for flag in SERIAL_FLAGS:
        if flag not in os.environ:
            base.core.globals()[flag] = True


def keep_added_constants(pir_io: ModuleType) -> None:
    """Exporting skips an output's last `scale` by 1, so give it one that it can do without."""
    paddle = sys.modules["paddle"]

    def adds_constant(output: Any) -> bool:
        operator = isinstance(output, paddle.pir.Value) and output.get_defining_op()
        return bool(operator and operator.name() == "pd_op.scale" and operator.attrs()["bias"])

    def normalizing(
        normalize: Function, program: Any, feed_vars: Any, fetch_vars: Any, **options: Any
    ) -> Any:
        inputs, outputs = (v if isinstance(v, list) else [v] for v in (feed_vars, fetch_vars))
        if any(map(adds_constant, outputs)):
            copies = paddle.pir.IrMapping()
            program = program.clone(copies)
            inputs, outputs = ([*map(copies.look_up, values)] for values in (inputs, outputs))
            with paddle.static.program_guard(program):
                outputs = [paddle.scale(out) if adds_constant(out) else out for out in outputs]
        return normalize(program, inputs, outputs, **options)

    wrap(pir_io, "normalize_pir_program", normalizing)


def translate_from_any_path(skip_files: ModuleType) -> None:
    """libpaddle is told only of the ASCII folders to skip. Python recognises the others."""
    translator = skip_files.__name__.rpartition(".")[0]
    folders = skip_files.skip_file_names
    # The fixes stand in for Paddle's own functions, which are not translated either.
    folders.add(f"{Path(__file__).parent.parent}{os.sep}")
    others = tuple(folder for folder in folders if not folder.isascii())
    folders.difference_update(others)

    def translating(translate: Function, frame: Any, **options: Any) -> Any:
        code = frame.f_code
        if code.co_filename.startswith(others) and code not in skip_files.no_skip_code:
            return sys.modules[f"{translator}.custom_code"].CustomCode(None, False)
        return translate(frame, **options)

    if others:
        wrap(sys.modules[translator], "eval_frame_callback", translating)
