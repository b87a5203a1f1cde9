"""Keep oneDNN away from the parts of a model that it gets wrong, and only from those."""

import ctypes
import functools
import json
import re
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from . import onednn_faults as faults
from .model_files import MemoryFile, is_json
from .program import Program

PHI = Path(__file__).parent.parent / "libs/libphi_core.so"
# From DataLayout in paddle/common/layout.h.
NCHW = 2


def is_used(config: Any, core: ModuleType) -> bool:
    if not (core.is_compiled_with_onednn() and config.onednn_enabled()):
        return False
    # A configuration for a plugin's device claims oneDNN too. Only its lack of passes tells.
    return not core.get_all_custom_device_type() or bool(config.pass_builder().all_passes())


def repair(config: Any, text: bytes, core: ModuleType) -> bytes:
    """Adjust the configuration, and return the program to run in place of `text`."""
    uses_new_passes = is_json(text) or config.new_ir_enabled()
    if uses_new_passes:
        keep_optimized_model_readable(config, core)
    try:
        document = json.loads(text if is_json(text) else as_json(text, core))
    except (ValueError, LookupError, RuntimeError, OSError):
        # Paddle has its own message for a damaged model, and may run one that it cannot translate.
        return text
    program = Program(document)

    if uses_new_passes:
        for name in faults.failing_passes(program):
            config.delete_pass(name)
    if faults.mixes_layouts(program):
        config.disable_onednn()
    elif is_json(text):
        return program.text() if rewrite(program) else text
    else:
        restrict_for_old_format(config, program, core.ProgramDesc(text))
    return text


def rewrite(program: Program) -> bool:
    """Put each faulty operator out of oneDNN's reach. Return whether there were any."""
    resizes = [
        op for op in program.operators if op.name in faults.RESIZES and op.inputs[0].is_float32
    ]
    copies = list(faults.inputs_to_copy(program))
    unfit = [
        op for op in program.operators if faults.has_wrong_kernel(op) or faults.has_slow_kernel(op)
    ]
    for op in resizes:
        # oneDNN cannot be handed their float64 scales. It leaves this third name alone, whose
        # kernel is the same function and takes the method from an attribute.
        op.entry["#"] = "1.bicubic_interp"
    for op, index in copies:
        program.copy_input(op, index)
    for op in unfit:
        # oneDNN has no float64 kernels, so Paddle's own take over.
        program.compute_in_float64(op)
    return bool(resizes or copies or unfit)


def restrict_for_old_format(config: Any, program: Program, old_program: Any) -> None:
    """A .pdmodel is not rewritten: its parameters' file may hold more than its translation uses."""
    wrong = {op.name for op in program.operators if faults.has_wrong_kernel(op)}
    if any(faults.inputs_to_copy(program)):
        config.disable_onednn()
    elif config.new_ir_enabled():
        if wrong - {"pad"}:
            config.disable_onednn()
        elif wrong or any(op.name in faults.RESIZES for op in program.operators):
            config.delete_pass("onednn_placement_pass")
    elif wrong := wrong | {op.name for op in program.operators if faults.is_wrong_in_old_ir(op)}:
        # The old passes take a list of the operators that oneDNN may run.
        blocks = map(old_program.block, range(old_program.num_blocks()))
        names = {block.op(index).type() for block in blocks for index in range(block.op_size())}
        config.set_onednn_op({name for name in names if name.removesuffix("_v2") not in wrong})


def as_json(protobuf: bytes, core: ModuleType) -> bytes:
    file = MemoryFile()
    core.serialize_pir_program(
        core.pir.translate_to_pir(core.ProgramDesc(protobuf)), str(file.path)
    )
    return file.path.read_bytes()


def keep_optimized_model_readable(config: Any, core: ModuleType) -> None:
    """Paddle writes oneDNN's operators into an optimized model, but cannot read them back."""
    config.use_optimized_model(False)
    # Only the summary tells whether a model is to be saved, and it would print whole buffers.
    settings = core.AnalysisConfig(config)
    settings.set_model("", "")
    if re.search(r"save_optimized_model\W+true", settings.summary()):
        without_onednn = core.AnalysisConfig(config)
        without_onednn.disable_onednn()
        core.create_predictor(without_onednn)
        config.enable_save_optim_model(False)


def forget_layout_after_runs(core: ModuleType) -> None:
    """A channels-last model leaves its layout to the thread, whose other models then go wrong."""
    phi = ctypes.CDLL(str(PHI))
    this_threads_state = phi._ZN3phi25OneDNNContextThreadLocals5fetchEv
    this_threads_state.restype = ctypes.c_void_p
    set_layout = phi[
        "_ZN3phi25OneDNNContextThreadLocals4Body26set_cur_paddle_data_layoutEN6common10DataLayoutE"
    ]

    def forgetting(run: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(run)
        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            try:
                return run(*arguments, **keywords)
            finally:
                set_layout(ctypes.c_void_p(this_threads_state()), NCHW)

        return wrapper

    for owner, name in (
        (core.PaddleInferPredictor, "run"),
        (core.AnalysisPredictor, "run"),
        (core.AnalysisPredictor, "zero_copy_run"),
    ):
        setattr(owner, name, forgetting(getattr(owner, name)))
