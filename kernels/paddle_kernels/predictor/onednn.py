"""Turn oneDNN off in float32, where it silently gets some models wrong and the engine is faster.

For bfloat16 and int8 nothing else can stand in, so those predictors keep it. They lose only the
passes that would stop them from being made.
"""

from types import ModuleType
from typing import Any

from .json_program import Json, edited
from .model_files import is_json

RESIZES = ("bilinear_interp", "nearest_interp")
# The passes that fail in 3.3.1, and the operators on which they do.
FAILING_PASSES = {
    # The first three take these operators' float64 attributes for float32.
    "onednn_placement_pass": ("pad", *RESIZES, *(f"{name}_v2" for name in RESIZES)),
    "conv_activation_onednn_fuse_pass": ("leaky_relu",),
    "matmul_activation_fuse_pass": ("leaky_relu",),
    # It asks a fused convolution for an attribute that its pattern does not match.
    "conv_concat_activation_onednn_fuse_pass": ("concat",),
}


def is_enabled(config: Any, core: ModuleType) -> bool:
    return bool(core.is_compiled_with_onednn() and config.onednn_enabled())


def has_low_precision(config: Any) -> bool:
    # bfloat16 has no getter. On a CPU that lacks it, Paddle adds no pass and stays in float32.
    passes = config.pass_builder().all_passes()
    return bool(config.onednn_int8_enabled()) or "cpu_bfloat16_pass" in passes


def turn_off(config: Any, core: ModuleType) -> None:
    """Paddle resets the list of passes as it does this, so the user's changes are made again."""
    untouched = core.AnalysisConfig()
    untouched.enable_onednn()
    usual, chosen = untouched.pass_builder().all_passes(), config.pass_builder().all_passes()
    config.disable_onednn()
    builder = config.pass_builder()
    kept = [name for name in builder.all_passes() if name in chosen]
    builder.set_passes(kept + [name for name in chosen if name not in (*usual, *kept)])


def uses(program: bytes, operator: str) -> bool:
    name = operator.encode()
    # In a .pdmodel, an operator's type is protobuf field 3, which has the tag 0x1a.
    return (b'"1.%s"' % name if is_json(program) else bytes([0x1A, len(name)]) + name) in program


def hide_resize(operator: Json) -> list[Json]:
    """The passes leave this name alone. Its kernel takes the method from an attribute."""
    is_resize = operator["#"].removeprefix("1.") in RESIZES
    if is_resize and operator["O"][0]["TT"]["D"][0]["#"] == "0.t_f32":
        operator["#"] = "1.bicubic_interp"
    return [operator]


def avoid_failing_passes(config: Any, program: bytes) -> bytes:
    """Adjust the configuration, and return the program to run."""
    if is_json(program):
        program = edited(program, hide_resize)
    # It lets Paddle's own kernels overwrite a result of oneDNN's that is still needed.
    config.delete_pass("inplace_pass")
    for name, operators in FAILING_PASSES.items():
        if any(uses(program, operator) for operator in operators):
            config.delete_pass(name)
    return program


def save_optimized_model_without(config: Any, core: ModuleType) -> None:
    """Paddle writes oneDNN's operators into an optimized model, but cannot read them back."""
    without_onednn = core.AnalysisConfig(config)
    without_onednn.disable_onednn()
    core.create_predictor(without_onednn)
    config.enable_save_optim_model(False)
