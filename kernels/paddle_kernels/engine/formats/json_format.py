"""Paddle 3's JSON format.

There "#" is a thing's kind, "%" a value's number and "TT" its type. An operator has attributes "A",
inputs "I" and outputs "O".
"""

import itertools
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any

from .graph import PLACEHOLDER, Block, Call, Operator, Slot, Variable

Json = dict[str, Any]

DTYPES = {
    "0.t_bool": "bool",
    "0.t_f16": "float16",
    "0.t_f32": "float32",
    "0.t_f64": "float64",
    "0.t_i8": "int8",
    "0.t_i32": "int32",
    "0.t_i64": "int64",
    "0.t_ui8": "uint8",
}
# The results of these may share memory with their first input.
VIEWS = {"assign", "flatten", "reshape", "share_data", "squeeze", "unsqueeze", "0.slice", "0.split"}
# These work in place on their first input, and only read the others.
CHANGE_FIRST_INPUT = {"add_", "divide_", "multiply_", "set_value_with_tensor_", "subtract_"}


def plain(attribute: Json) -> Any:
    if "VD" in attribute:
        # JSON has no numbers for infinity and NaN, so they are spelled out.
        return float(attribute["VD"])
    # A tool that saves it again may write 1 for 1.0, or the reverse. The declared type counts.
    match attribute["#"]:
        case "0.a_f32" | "0.a_f64":
            return float(attribute["D"])
        case "0.a_i32" | "0.a_i64":
            return int(attribute["D"])
        case "0.a_array":
            return [plain(item) for item in attribute.get("D", ())]
        case "1.a_intarray":
            return [int(item) for item in attribute.get("D", ())]
    return attribute.get("D")


def aliases_in(op: Operator) -> Iterator[Sequence[Variable]]:
    """Groups of variables that may share their memory."""
    if op.kind in VIEWS or op.kind == "0.combine":
        yield (op.reads[:1] if op.kind in VIEWS else op.reads) + op.results
    yielded = [block.operators[-1].reads for block in op.blocks if block.operators]
    if op.kind == "while":
        # The first input, and the first value that the body yields, is the condition.
        yield from zip(op.reads[1:], op.blocks[0].arguments, yielded[0][1:], op.results)  # noqa: B905
    elif yielded:
        yield from zip(*yielded, op.results)  # noqa: B905


class JsonProgram:
    format = "json"

    def __init__(self, data: bytes) -> None:
        self.document = json.loads(data)
        self.variables: dict[int, Variable] = {}
        self.types: dict[Variable, Json] = {}
        self.parameters: dict[str, Variable] = {}
        self.parameter_entries: dict[Variable, Json] = {}
        self.unpacking: dict[Operator, Json] = {}
        self.main = self.read_block(self.document["program"]["regions"][0]["blocks"][0])
        self.readers = Counter(variable for op in self.main.walk() for variable in op.reads)
        self.mark_mutable()
        for block in [self.main, *(inner for op in self.main.walk() for inner in op.blocks)]:
            self.join_unpacking(block)

    def define(self, number: int, declared: Json) -> Variable:
        variable = self.variables[number] = Variable(number, "", None)
        self.types[variable] = declared
        if declared["#"] == "0.t_dtensor":
            dtype, shape, _, sequence_levels = declared["D"][:4]
            variable.dtype = "" if sequence_levels else DTYPES.get(dtype["#"], "")
            variable.shape = tuple(map(int, shape))
        return variable

    def read_block(self, entry: Json) -> Block:
        block = Block([], [self.define(one["#"], one["TT"]) for one in entry["args"]], entry)
        for inner in entry["ops"]:
            if inner["#"] != "p":
                block.operators.append(self.read(inner))
                continue
            variable = self.define(inner["O"]["%"], inner["O"]["TT"])
            self.parameter_entries[variable] = inner
            # One that is not persistable, such as an RNN's dropout state, is not in the file.
            if inner["OA"][0]:
                self.parameters[inner["A"][3]] = variable
        return block

    def read(self, entry: Json) -> Operator:
        # An optional input that is left out has the number 0, or a value that has no type.
        given = [self.variables.get(value["%"]) for value in entry.get("I", [])]
        inputs: dict[Slot, list[Variable]] = {i: [one] for i, one in enumerate(given) if one}
        regions = entry.get("regions", [])
        return Operator(
            entry["#"].removeprefix("1."),
            inputs,
            {one["N"]: plain(one["AT"]) for one in entry.get("A", [])},
            {i: [self.define(one["%"], one["TT"])] for i, one in enumerate(entry.get("O", []))},
            list(filter(None, given)),
            entry,
            [self.read_block(block) for region in regions for block in region["blocks"]],
        )

    def changed_by(self, op: Operator) -> list[Variable]:
        """A final underscore marks an operator that works in place."""
        is_inference = op.kind in ("batch_norm_", "rnn_") and op.attributes["is_test"]
        # This is how a constant is written: into a fresh tensor, which nothing else reads.
        is_constant = op.kind == "assign_value_" and self.readers[op.reads[0]] == 1
        if not op.kind.endswith("_") or is_inference or is_constant:
            return []
        return (op.reads[:1] if op.kind in CHANGE_FIRST_INPUT else op.reads) + op.results

    def mark_mutable(self) -> None:
        aliases = defaultdict[Variable, list[Sequence[Variable]]](list)
        pending = []
        for op in self.main.walk():
            pending += self.changed_by(op)
            for group in aliases_in(op):
                for variable in group:
                    aliases[variable].append(group)
        while pending:
            variable = pending.pop()
            variable.mutable = True
            pending += [other for group in aliases.pop(variable, ()) for other in group]

    def join_unpacking(self, block: Block) -> None:
        """Some operators give a list, which the next one unpacks. The two become one."""
        joined = set()
        for op, unpack in itertools.pairwise(block.operators):
            for slot, variables in op.outputs.items() if unpack.kind == "0.split" else ():
                if variables == unpack.reads and self.readers[variables[0]] == 1:
                    op.outputs[slot], self.unpacking[op] = unpack.results, unpack.entry
                    joined.add(unpack)
        block.operators = [op for op in block.operators if op not in joined]

    def write(
        self, blocks: Mapping[Block, Sequence[Operator | Call]], kept: Set[Variable]
    ) -> bytes:
        numbers = itertools.count(int(max(self.variables)) + 1)
        for block, operators in blocks.items():
            entries = block.entry["ops"] = []
            for op in operators:
                if isinstance(op, Call):
                    entries += self.call(op, next(numbers))
                else:
                    entries += filter(None, (op.entry, self.unpacking.get(op)))
        parameters = [entry for one, entry in self.parameter_entries.items() if one in kept]
        if kept.isdisjoint(self.parameters.values()):
            declared = {"#": "0.t_dtensor", "D": [{"#": "0.t_f32"}, [1], "NCHW", [], 0]}
            value = {"%": next(numbers), "TT": declared}
            flags = {"DA": [], "OA": [1, 1, 0], "QA": []}
            parameters.append({"#": "p", "A": [0, 1, 1, PLACEHOLDER], "O": value, **flags})
        self.main.entry["ops"][:0] = parameters
        return json.dumps(self.document).encode()

    def call(self, call: Call, list_number: int) -> list[Json]:
        types = [self.types[variable] for variable in call.inputs]
        combine = {
            "#": "0.combine",
            "A": [],
            "I": [{"%": variable.name} for variable in call.inputs],
            "O": [{"%": list_number, "TT": {"#": "0.t_vec", "D": types}}],
            "OA": [],
        }
        subgraph = {
            "#": f"3.{call.kind}",
            "A": [{"N": "number", "AT": {"#": "0.a_i64", "D": call.number}}],
            "I": [{"%": list_number}],
            "O": [{"%": variable.name, "TT": self.types[variable]} for variable in call.outputs],
            "OA": [],
        }
        return [combine, subgraph]
