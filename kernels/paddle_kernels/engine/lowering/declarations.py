"""A rule declares every input and attribute of its operator. Any other leaves it to Paddle.

A signature reads `kinds(inputs; attributes) -> outputs`, in the names of its format. JSON's inputs
are in their order. The outputs are the ones that the rule gives, and by default the main one.

    Name          the rule calls it `name`
    Name:other    the rule calls it `other`. An input wins over an attribute of the same name
    Name[]        an input that is a list
    !Name         an input that must be absent
    name=value    an attribute that must have this value, or be absent
"""

import ast
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ..formats.graph import Operator, Slot, Variable
from ..nodes import Node
from .operands import MOST_AXES, Operands, Scope, require

# It gives a node for each declared output, or a list of them for an output that is a list.
Rule = Callable[[Operands], Node | list[Node] | tuple[Node | list[Node], ...]]

# Attributes that any operator may have, and that change no result on a CPU.
NOTES = {
    *("op_device", "op_namescope", "op_role", "op_role_var", "struct_name", "stop_gradient"),
    *("is_test", "use_mkldnn", "use_onednn", "use_cudnn", "force_cpu", "force_fp32_output"),
    *("workspace_size_MB", "exhaustive_search", "use_addto", "with_quant_attr", "out_threshold"),
    # These matter only beside one of the switches below.
    *("fuse_alpha", "fuse_beta", "fuse_brelu_threshold"),
}
# Switches and scales for oneDNN's kernels, with the values at which they do nothing.
NEUTRAL: dict[str, tuple[Any, ...]] = {
    **dict.fromkeys(("fuse_relu", "fuse_brelu", "fuse_with_relu", "use_quantizer"), (False,)),
    **dict.fromkeys(("fuse_residual_connection", "fuse_relu_before_depthwise_conv"), (False,)),
    **dict.fromkeys(("fuse_activation", "x_data_format", "y_data_format", "act"), ("",)),
    **dict.fromkeys(("mkldnn_data_type", "onednn_data_type"), ("float32", "")),
    **{
        f"{prefix}_{name}": (1, [1])
        for prefix in ("Scale", "scale")
        for name in ("x", "y", "in", "in_eltwise", "weights", "out")
    },
    **{
        f"fused_{step}_{slot}": ([],)
        for step in ("reshape", "transpose")
        for slot in ("X", "Y", "Out")
    },
    "fused_reshape2_shape": ([],),
    "fused_output_scale": (1,),
}


class Argument(NamedTuple):
    name: str
    # What the rule calls it.
    key: str
    is_list: bool
    must_be_absent: bool
    # The only values that an attribute may have, if there is such a limit.
    values: tuple[Any, ...]


class Declaration(NamedTuple):
    inputs: dict[Slot, Argument]
    attributes: dict[str, Argument]
    outputs: list[Slot]
    rule: Rule


# By format and kind.
RULES: dict[tuple[str, str], Declaration] = {}
ARGUMENT = re.compile(r"(!?)(\w+)(\[\])?(?::(\w+))?(?:=(\S+))?")


def parse_arguments(text: str) -> list[Argument]:
    arguments = []
    for absent, name, is_list, key, value in ARGUMENT.findall(text):
        values = (ast.literal_eval(value),) if value else ()
        arguments.append(Argument(name, key or name.lower(), bool(is_list), bool(absent), values))
    return arguments


def declare(format: str, signature: str, rule: Rule) -> None:
    kinds, arguments, outputs = re.split(r"\(|\)(?: ->)?", signature)
    inputs, attributes = map(parse_arguments, arguments.partition(";")[::2])
    is_json = format == "json"
    slots: list[Slot] = [int(one) if is_json else one for one in outputs.split()]
    declaration = Declaration(
        {place if is_json else one.name: one for place, one in enumerate(inputs)},
        {one.name: one for one in attributes},
        slots or [0 if is_json else "Out"],
        rule,
    )
    RULES.update({(format, kind): declaration for kind in kinds.split()})


def lowers(both: str = "", *, json: str = "", pdmodel: str = "") -> Callable[[Rule], Rule]:
    """`both` is for a signature that differs between the formats only in the inputs' capitals."""

    def register(rule: Rule) -> Rule:
        for format, signature in (("json", json or both), ("pdmodel", pdmodel or both)):
            if signature:
                declare(format, signature, rule)
        return rule

    return register


def arguments_of(op: Operator, declaration: Declaration) -> dict[str, Any]:
    arguments = {}
    for name, value in op.attributes.items():
        if declared := declaration.attributes.get(name):
            require(value is not None, f"its {name} is a tensor")
            require(not declared.values or value in declared.values, f"its {name} is {value}")
            arguments[declared.key] = value
        elif name not in NOTES:
            require(value in NEUTRAL.get(name, ()), f"it has the attribute {name}")
    inputs = {}
    for slot, variables in op.inputs.items():
        require(slot in declaration.inputs, f"it has the input {slot}")
        declared = declaration.inputs[slot]
        require(not declared.must_be_absent, f"it has the input {declared.name}")
        require(declared.key not in inputs, f"it has its {declared.key} twice")
        require(declared.is_list or len(variables) == 1, f"its {declared.name} is a list")
        # In JSON, a list is one variable that another operator has made.
        is_spelled_out = declared.is_list and isinstance(slot, str)
        inputs[declared.key] = variables if is_spelled_out else variables[0]
    return arguments | inputs


def lower(op: Operator, scope: Scope) -> dict[Variable, Node]:
    """The node of each result that the rule gives. Raises Unsupported."""
    require((scope.knowledge.format, op.kind) in RULES, "the engine does not know this operator")
    declaration = RULES[scope.knowledge.format, op.kind]
    slots = [op.outputs.get(slot, []) for slot in declaration.outputs]
    outcome = declaration.rule(Operands(op.kind, arguments_of(op, declaration), slots[0][0], scope))
    results: dict[Variable, Node] = {}
    for variables, nodes in zip(
        slots, outcome if isinstance(outcome, tuple) else [outcome], strict=True
    ):
        # A list that is not unpacked is one variable without a type, which the engine cannot give.
        if any(variable.dtype for variable in variables):
            results |= zip(variables, nodes if isinstance(nodes, list) else [nodes], strict=True)
    require(results, "its result is a list, or holds sequences")
    for variable, node in results.items():
        require(variable.dtype == node.dtype, "its result is not of the declared type")
        require(node.rank <= MOST_AXES, f"its result has over {MOST_AXES} axes")
        declared = node.rank if variable.shape is None else len(variable.shape)
        require(node.rank == declared, "its result does not have the declared number of axes")
        scope.types.add(node.dtype)
    return results
