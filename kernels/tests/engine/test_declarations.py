"""Each rule declares all that the installed Paddle's own definition of its operator has."""

import ctypes
import re
import sys
from pathlib import Path

import paddle
import pytest
from paddle.base import core, framework

from paddle_kernels.engine.lowering.declarations import NEUTRAL, NOTES, RULES

HEADERS = Path(paddle.__file__).parent / "include/paddle/fluid/pir/dialect/operator/ir"
CLASS = re.compile(r"^class (?:\w+ )? ?(\w+)\s*:.*?^};", re.DOTALL | re.MULTILINE)
# Attributes that Paddle 2 saved, and that Paddle 3 no longer defines but still loads.
OF_PADDLE_2 = {
    "assign_value": {"fp32_values", "int32_values", "int64_values"},
    "gather": {"overwrite"},
}


def rules_of(format):
    return {kind: rule for (its_format, kind), rule in RULES.items() if its_format == format}


@pytest.fixture(scope="module")
def json_definitions():
    """Each operator's inputs from its header, and its attributes from the library itself."""
    library = ctypes.CDLL(sys.modules["paddle.base.libpaddle"].__file__)
    text = (HEADERS / "pd_op.h").read_text() + (HEADERS / "manual_op.h").read_text()
    definitions = {}
    for found in CLASS.finditer(text):
        kind = re.search(r'return "pd_op\.(\w+)"', found[0])
        if kind and kind[1] in rules_of("json"):
            count = re.search(r"attributes_name\[(\d+)\]", found[0])
            symbol = f"_ZN6paddle7dialect{len(found[1])}{found[1]}15attributes_nameE"
            names = (ctypes.c_char_p * int(count[1])).in_dll(library, symbol) if count else []
            inputs = re.findall(r"(\w+)\(\) \{ return operand_source", found[0])
            definitions[kind[1]] = inputs, {name.decode() for name in names}
    return definitions


@pytest.mark.parametrize("kind", rules_of("json"))
def test_json(kind, json_definitions):
    rule = RULES["json", kind]
    declared = [one.name.lower() for one in rule.inputs.values()], set(rule.attributes)
    assert declared == json_definitions[kind]


@pytest.mark.parametrize("kind", rules_of("pdmodel"))
def test_pdmodel(kind):
    rule, proto = RULES["pdmodel", kind], framework.OpProtoHolder.instance().get_op_proto(kind)
    inputs = {name: one.is_list for name, one in rule.inputs.items()}
    assert inputs == {one.name: one.duplicable for one in proto.inputs}
    assert set(rule.outputs) <= {one.name for one in proto.outputs}

    defaults = core.get_op_attrs_default_value(kind.encode()) | core.get_op_extra_attrs(kind)
    defined = {one.name for one in proto.attrs} | set(defaults)
    assert set(rule.attributes) - defined == OF_PADDLE_2.get(kind, set())
    for name in defined - NOTES - {"op_callstack"}:
        if name not in rule.attributes:
            assert defaults[name] in NEUTRAL[name]
        elif values := rule.attributes[name].values:
            # An attribute that is absent has its default, so that must be the value that is taken.
            assert defaults[name] in values
