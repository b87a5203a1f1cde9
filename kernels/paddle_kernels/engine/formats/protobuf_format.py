"""The .pdmodel format of Paddle 2.

It is read and written as it is. Paddle's translation to JSON fails on some operators, and a
translated predictor cannot be cloned.
"""

from collections import Counter
from collections.abc import Sequence, Set
from typing import Any

from paddle.base.proto import framework_pb2 as proto

from .graph import Call, Operator, Variable
from .old_names import ATTRIBUTES, DTYPES, KINDS, RESULTS, SLOTS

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
}
# No kernel reads these, and the call stack is long.
NOTES = {"op_callstack", "op_device", "op_namescope", "op_role", "op_role_var"}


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
    """In inference, batch_norm names its statistics as outputs but leaves them be."""
    frozen = entry.type == "batch_norm" and any(a.name == "is_test" and a.b for a in entry.attrs)
    slots = [s for s in entry.outputs if not (frozen and s.parameter in ("MeanOut", "VarianceOut"))]
    return names_in(sorted(slots, key=lambda slot: slot.parameter not in RESULTS))


class ProtobufProgram:
    def __init__(self, data: bytes) -> None:
        self.document = proto.ProgramDesc.FromString(data)
        main, *inner_blocks = self.document.blocks
        self.variables: dict[str, Variable] = {}
        self.parameters: dict[str, Variable] = {}
        for declaration in main.vars:
            self.define(declaration)
        self.operators = [self.read(entry) for entry in main.ops]

        inner = [entry for block in inner_blocks for entry in block.ops]
        writes = Counter(name for entry in [*main.ops, *inner] for name in names_written(entry))
        writes.update(self.parameters.keys())
        for name, variable in self.variables.items():
            variable.mutable = writes[name] > 1
        inner_reads = self.known([name for entry in inner for name in names_read(entry)])
        for op in self.operators if inner else []:
            if any(attribute.type in (proto.BLOCK, proto.BLOCKS) for attribute in op.entry.attrs):
                op.reads += inner_reads

    def define(self, declaration: Any) -> None:
        variable = self.variables[declaration.name] = Variable(declaration.name, "", None)
        if declaration.type.type == proto.VarType.DENSE_TENSOR:
            tensor = declaration.type.dense_tensor.tensor
            variable.dtype = DTYPES.get(tensor.data_type, "")
            # Paddle 2 declared [1] for what now has no axes, and [] for what it did not know.
            if list(tensor.dims) not in ([], [1]) or declaration.persistable:
                variable.shape = tuple(tensor.dims)
            if declaration.persistable:
                self.parameters[declaration.name] = variable

    def known(self, names: list[str]) -> list[Variable]:
        return [self.variables[name] for name in names if name in self.variables]

    def read(self, entry: Any) -> Operator:
        reads, results = self.known(names_read(entry)), self.known(names_written(entry))
        op = Operator(KINDS.get(entry.type, entry.type), {}, reads, results, entry)
        if entry.type not in KINDS:
            op.obstacle = "the engine does not know this operator"
            return op
        for attribute in entry.attrs:
            if attribute.name in NOTES:
                continue
            name = ATTRIBUTES.get(attribute.name, attribute.name)
            if attribute.type in FIELDS:
                value = getattr(attribute, FIELDS[attribute.type])
                op.arguments[name] = value if isinstance(value, int | float | str) else list(value)
            elif attribute.type == proto.SCALAR:
                op.arguments[name] = attribute.scalar.ListFields()[-1][1]
            elif attribute.type in (proto.VAR, proto.VARS):
                op.obstacle = f"its {name} is a tensor"
        # Where an input stands for an attribute, the input wins.
        for slot in entry.inputs:
            if variables := self.known(slot.arguments):
                name = SLOTS.get(slot.parameter, "")
                if not name:
                    op.obstacle = f"it has the input {slot.parameter}"
                listed = name.endswith("[]") or (op.kind in ("concat", "stack") and name == "x")
                op.arguments[name.removesuffix("[]")] = variables if listed else variables[0]
        return op

    def write(self, operators: Sequence[Operator | Call], dropped: Set[Variable]) -> bytes:
        entries = [op.entry if isinstance(op, Operator) else self.call(op) for op in operators]
        main = self.document.blocks[0]
        declarations = [one for one in main.vars if self.variables[one.name] not in dropped]
        block = proto.BlockDesc(
            idx=main.idx, parent_idx=main.parent_idx, vars=declarations, ops=entries
        )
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
