"""The .pdmodel format of Paddle 2.

It is read and written as it is. Paddle's translation to JSON fails on some operators, and a
translated predictor cannot be cloned.
"""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from typing import Any

from paddle.base.proto import framework_pb2 as proto

from ...parameter_files import DTYPES
from .graph import PLACEHOLDER, Block, Call, Operator, Slot, Variable

FIELDS = {
    proto.INT: "i",
    proto.FLOAT: "f",
    proto.STRING: "s",
    proto.BOOLEAN: "b",
    proto.LONG: "l",
    proto.FLOAT64: "float64",
    proto.INTS: "ints",
    proto.FLOATS: "floats",
    proto.LONGS: "longs",
    proto.FLOAT64S: "float64s",
    proto.STRINGS: "strings",
}


def names_in(slots: Any) -> list[str]:
    return [name for slot in slots for name in slot.arguments]


def names_read(entry: Any) -> list[str]:
    """An attribute can name variables too."""
    names = names_in(entry.inputs)
    for attribute in entry.attrs:
        if attribute.type in (proto.VAR, proto.VARS):
            names += [attribute.var_name, *attribute.vars_name]
    return names


def names_written(entry: Any) -> list[str]:
    """In inference, batch_norm names its statistics as outputs but does not change them."""
    frozen = entry.type == "batch_norm" and any(a.name == "is_test" and a.b for a in entry.attrs)
    slots = [s for s in entry.outputs if not (frozen and s.parameter in ("MeanOut", "VarianceOut"))]
    return names_in(slots)


def value_of(attribute: Any) -> Any:
    """None stands for a value that is a variable or a block."""
    if attribute.type == proto.SCALAR:
        return attribute.scalar.ListFields()[-1][1]
    if attribute.type == proto.SCALARS:
        return [scalar.ListFields()[-1][1] for scalar in attribute.scalars]
    value = getattr(attribute, FIELDS[attribute.type]) if attribute.type in FIELDS else None
    return value if isinstance(value, int | float | str | None) else list(value)


class ProtobufProgram:
    format = "pdmodel"

    def __init__(self, data: bytes) -> None:
        self.document = proto.ProgramDesc.FromString(data)
        main, *inner_blocks = self.document.blocks
        self.variables: dict[str, Variable] = {}
        self.parameters: dict[str, Variable] = {}
        for declaration in main.vars:
            self.define(declaration)
        self.main = Block([self.read(entry) for entry in main.ops])

        inner = [entry for block in inner_blocks for entry in block.ops]
        # What a loop or a branch writes counts twice, since only Paddle knows when that happens.
        writes = Counter(
            name for entry in [*main.ops, *inner, *inner] for name in names_written(entry)
        )
        writes.update(self.parameters.keys())
        for name, variable in self.variables.items():
            variable.mutable = writes[name] > 1
        inner_reads = self.known([name for entry in inner for name in names_read(entry)])
        for op in self.main.operators if inner else []:
            if any(attribute.type in (proto.BLOCK, proto.BLOCKS) for attribute in op.entry.attrs):
                op.reads += inner_reads

    def define(self, declaration: Any) -> None:
        variable = self.variables[declaration.name] = Variable(declaration.name, "", None)
        if declaration.type.type == proto.VarType.DENSE_TENSOR:
            tensor = declaration.type.dense_tensor.tensor
            holds_sequences = declaration.type.dense_tensor.legacy_lod_level
            variable.dtype = "" if holds_sequences else DTYPES.get(tensor.data_type, ("", 0))[0]
            # Paddle 2 declared [1] for what now has no axes, and [] for what it did not know.
            if list(tensor.dims) not in ([], [1]) or declaration.persistable:
                variable.shape = tuple(tensor.dims)
            if declaration.persistable:
                self.parameters[declaration.name] = variable

    def known(self, names: list[str]) -> list[Variable]:
        return [self.variables[name] for name in names if name in self.variables]

    def slots(self, slots: Any) -> dict[Slot, list[Variable]]:
        return {slot.parameter: self.known(slot.arguments) for slot in slots if slot.arguments}

    def read(self, entry: Any) -> Operator:
        # A call stack is long, and of no use here.
        attributes = {one.name: value_of(one) for one in entry.attrs if one.name != "op_callstack"}
        outputs, written = self.slots(entry.outputs), set(names_written(entry))
        outputs = {name: slot for name, slot in outputs.items() if slot and slot[0].name in written}
        reads = self.known(names_read(entry))
        return Operator(entry.type, self.slots(entry.inputs), attributes, outputs, reads, entry)

    def write(
        self, blocks: Mapping[Block, Sequence[Operator | Call]], kept: Set[Variable]
    ) -> bytes:
        entries = [self.call(op) if isinstance(op, Call) else op.entry for op in blocks[self.main]]
        main = self.document.blocks[0]
        dropped = {name for name, variable in self.parameters.items() if variable not in kept}
        declarations = [one for one in main.vars if one.name not in dropped]
        block = proto.BlockDesc(
            idx=main.idx, parent_idx=main.parent_idx, vars=declarations, ops=entries
        )
        if len(dropped) == len(self.parameters):
            declared = block.vars.add(name=PLACEHOLDER, persistable=True).type
            declared.type = proto.VarType.DENSE_TENSOR
            declared.dense_tensor.tensor.data_type = proto.VarType.FP32
            declared.dense_tensor.tensor.dims.append(1)
        main.CopyFrom(block)
        return bytes(self.document.SerializeToString())

    @staticmethod
    def call(call: Call) -> Any:
        entry = proto.OpDesc(type=call.kind)
        entry.inputs.add(parameter="X@VECTOR", arguments=[one.name for one in call.inputs])
        for index, variable in enumerate(call.outputs):
            entry.outputs.add(parameter=f"Out{index}", arguments=[variable.name])
        entry.attrs.add(name="number", type=proto.LONG, l=call.number)
        return entry
