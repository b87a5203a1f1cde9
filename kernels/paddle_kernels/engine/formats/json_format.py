"""Paddle 3's JSON format.

There "#" is a thing's kind, "%" a value's number and "TT" its type. An operator has attributes "A",
inputs "I" and outputs "O".
"""

import itertools
import json
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from typing import Any

from .graph import Call, Operator, Variable

Json = dict[str, Any]

DTYPES = {"0.t_f32": "float32", "0.t_f64": "float64", "0.t_i32": "int32", "0.t_i64": "int64"}

# The format gives inputs by position. An operator that is not listed has at most x and y.
INPUTS = {
    "batch_norm": "x mean variance scale bias",
    "bilinear_interp": "x out_size size_list scale_tensor",
    "clip": "x min max",
    "concat": "x axis",
    "conv2d_transpose": "x y output_size",
    "dropout": "x seed_tensor p",
    "group_norm": "x scale bias",
    "instance_norm": "x scale bias",
    "layer_norm": "x scale bias",
    "mean": "x axis",
    "nearest_interp": "x out_size size_list scale_tensor",
    "pool2d": "x kernel_size",
    "reshape": "x shape",
    "scale": "x scale",
    "slice": "x starts ends",
    "split": "x sections axis",
    "split_with_num": "x axis",
    "squeeze": "x axis",
    "unsqueeze": "x axis",
}
SYNONYMS = {
    "1.batch_norm_": "batch_norm",
    "1.assign_value_": "assign_value",
    "1.depthwise_conv2d": "conv2d",
    "1.depthwise_conv2d_transpose": "conv2d_transpose",
    "1.shape64": "shape",
    "0.combine": "list",
    "0.split": "unpack",
}
# The results of these may share memory with their inputs.
VIEWS = {"assign", "flatten", "list", "reshape", "share_data", "squeeze", "unpack", "unsqueeze"}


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


def with_inner(entry: Json) -> Iterator[Json]:
    """An operator, and all those in its loops and branches."""
    yield entry
    for region in entry.get("regions", []):
        for block in region["blocks"]:
            for inner in block["ops"]:
                yield from with_inner(inner)


class JsonProgram:
    def __init__(self, data: bytes) -> None:
        self.document = json.loads(data)
        self.block = self.document["program"]["regions"][0]["blocks"][0]
        self.variables: dict[int, Variable] = {}
        self.values: dict[Variable, Json] = {}
        self.parameters: dict[str, Variable] = {}
        self.unpacking: dict[Operator, Operator] = {}
        self.operators = [self.read(entry) for entry in self.block["ops"]]
        self.mark_mutable()
        self.join_splits()

    def define(self, value: Json) -> Variable:
        variable = Variable(value["%"], "", None)
        if value["TT"]["#"] == "0.t_dtensor":
            dtype, shape = value["TT"]["D"][:2]
            variable.dtype, variable.shape = DTYPES.get(dtype["#"], ""), tuple(map(int, shape))
        self.variables[value["%"]] = variable
        self.values[variable] = value
        return variable

    def inputs_of(self, entry: Json) -> list[Variable]:
        numbers = (value["%"] for value in entry.get("I", []))
        return [self.variables[number] for number in numbers if number in self.variables]

    def read(self, entry: Json) -> Operator:
        if entry["#"] == "p":
            variable = self.parameters[entry["A"][3]] = self.define(entry["O"])
            return Operator("parameter", {}, [], [variable], entry)
        kind = SYNONYMS.get(entry["#"], entry["#"].removeprefix("1."))
        arguments = {one["N"]: plain(one["AT"]) for one in entry.get("A", [])}
        # An optional input that is left out has the number 0.
        inputs = [self.variables.get(value["%"]) for value in entry.get("I", [])]
        if kind == "list":
            arguments["x"] = inputs
        else:
            arguments.update(zip(INPUTS.get(kind, "x y").split(), inputs, strict=False))
        reads = [variable for inner in with_inner(entry) for variable in self.inputs_of(inner)]
        return Operator(kind, arguments, reads, list(map(self.define, entry.get("O", []))), entry)

    def mark_mutable(self) -> None:
        for op in self.operators:
            for entry in with_inner(op.entry):
                # A final underscore marks an operator that works in place.
                frozen = op.kind == "batch_norm" and op.arguments["is_test"]
                if entry["#"].endswith("_") and not frozen:
                    for variable in self.inputs_of(entry) + op.results:
                        variable.mutable = True
        views = [op for op in self.operators if op.kind in VIEWS]
        for op in [*reversed(views), *views]:
            shared = (op.reads if op.kind == "list" else op.reads[:1]) + op.results
            if any(variable.mutable for variable in shared):
                for variable in shared:
                    variable.mutable = True

    def join_splits(self) -> None:
        """A split gives one list, which the next operator unpacks. The two become one."""
        uses = Counter(variable for op in self.operators for variable in op.reads)
        for split, unpack in itertools.pairwise(self.operators):
            alone = unpack.reads == split.results and all(uses[one] == 1 for one in unpack.reads)
            if split.kind in ("split", "split_with_num") and unpack.kind == "unpack" and alone:
                split.results, self.unpacking[split] = unpack.results, unpack
        unpacks = set(self.unpacking.values())
        self.operators = [op for op in self.operators if op not in unpacks]

    def write(self, operators: Sequence[Operator | Call], dropped: Set[Variable]) -> bytes:
        inner = [entry for outer in self.block["ops"] for entry in with_inner(outer)]
        results = [value for entry in inner if entry["#"] != "p" for value in entry.get("O", [])]
        unused = itertools.count(max([*self.variables, *(value["%"] for value in results)]) + 1)
        entries = []
        for op in operators:
            if isinstance(op, Call):
                entries += self.call(op, next(unused))
            elif dropped.isdisjoint(op.results):
                entries += [one.entry for one in (op, self.unpacking.get(op)) if one]
        self.block["ops"] = entries
        return json.dumps(self.document).encode()

    def call(self, call: Call, list_number: int) -> list[Json]:
        types = [self.values[variable]["TT"] for variable in call.inputs]
        combine = {
            "#": "0.combine",
            "A": [],
            "I": [{"%": variable.name} for variable in call.inputs],
            "O": [{"%": list_number, "TT": {"#": "0.t_vec", "D": types}}],
            "OA": [],
        }
        stretch = {
            "#": f"3.{call.kind}",
            "A": [{"N": "number", "AT": {"#": "0.a_i64", "D": call.number}}],
            "I": [{"%": list_number}],
            "O": [self.values[variable] for variable in call.outputs],
            "OA": [],
        }
        return [combine, stretch]
