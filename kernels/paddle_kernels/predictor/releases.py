"""Load a JSON model from Paddle 3.3 on 3.2, which is the newest release for Arm on pip's index.

The tables hold every difference between the operators in pd_op.h of 3.3.1 and of 3.2.2.
"""

from collections.abc import Iterator
from importlib import import_module

from .json_program import Json, edit_operators, settings, unused_numbers

FORMAT_OF_3_3 = 4
# Their attributes were float32, and are float64 in 3.3.
WIDENED = {
    *("leaky_relu", "logit", "softplus", "pad3d", "group_norm", "add_group_norm_silu"),
    *(f"{method}_interp" for method in ("nearest", "linear", "bilinear", "trilinear", "bicubic")),
}
# These are new, or have other inputs, attributes or outputs.
UNKNOWN = {
    *("batched_gemm", "depthwise_conv2d_bias", "depthwise_conv3d_bias", "fast_ln"),
    *("fast_rms_norm", "flash_attn_v3_varlen", "flashmask_attention_v2", "fp8_quant_blockwise"),
    *("fused_rms_norm_quant", "group_norm_silu_xpu", "interp_antialias", "moe_permute"),
    *("moe_unpermute", "nansum", "random", "rms_norm", "slogdet_v2", "std", "top_p_sampling"),
    *("var", "view_shape"),
}


def this_release() -> str:
    return str(import_module("paddle.version").full_version)


def narrow(attribute: Json) -> None:
    if attribute["#"] == "0.a_f64":
        attribute["#"] = "0.a_f32"
    elif attribute["#"] == "0.a_array":
        for element in attribute["D"]:
            narrow(element)


def with_float32_attributes(operator: Json) -> list[Json]:
    if operator["#"].removeprefix("1.").rstrip("_") in WIDENED:
        for attribute in operator["A"]:
            narrow(attribute["AT"])
    return [operator]


def flag(name: str, value: bool) -> Json:
    return {"N": name, "AT": {"#": "0.a_bool", "D": value}}


def older_operators(operator: Json, numbers: Iterator[int]) -> list[Json]:
    if not operator["#"].startswith("1."):
        return [operator]
    # A final underscore marks the form of an operator that works in place.
    kind = operator["#"].removeprefix("1.")
    chosen = settings(operator)

    def in_two_steps(first: str, attributes: list[Json], second: str) -> list[Json]:
        """The first takes two inputs, and the second takes its result and any other input."""
        between = {**operator["O"][0], "%": next(numbers)}
        inputs, rest = operator["I"][:2], [{"%": between["%"]}, *operator["I"][2:]]
        return [
            {**operator, "#": f"1.{first}", "A": attributes, "I": inputs, "O": [between]},
            {**operator, "#": f"1.{second}", "A": [], "I": rest},
        ]

    if kind == "linear_v2":
        flags = [flag("transpose_x", False), flag("transpose_y", chosen["transpose_weight"])]
        return in_two_steps("matmul", flags, "add")
    if kind == "trunc_divide":
        return in_two_steps("divide", [], "trunc")
    if kind == "dropout_" and chosen["is_test"] and chosen["mode"] == "upscale_in_train":
        # It changes nothing, so no other user of its input can tell.
        operator["#"] = "1.dropout"
    elif kind.rstrip("_") in UNKNOWN or kind in ("dropout_", "trunc_divide_"):
        raise RuntimeError(
            f"This model was exported by Paddle 3.3.1 or a release near it, and uses the operator "
            f"{kind}, which this Paddle {this_release()} lacks or defines otherwise. Export the "
            f"model with Paddle {this_release()}, or run it on 3.3.1."
        )
    return with_float32_attributes(operator)


def for_this_release(document: Json) -> bool:
    """Edit the model if this Paddle needs that, and say whether it did."""
    if not this_release().startswith("3.2.") or document["base_code"]["version"] < FORMAT_OF_3_3:
        return False
    numbers = unused_numbers(document)
    edit_operators(document["program"], lambda operator: older_operators(operator, numbers))
    return True
