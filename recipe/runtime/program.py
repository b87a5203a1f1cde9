"""Read and edit a model in Paddle's JSON format.

In that format "#" is a thing's kind, "%" a value's number and "TT" its type. An operator has
attributes "A", inputs "I" and outputs "O".
"""

import copy
import itertools
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]
# A custom operator keeps its prefix, so that it is never taken for one of Paddle's.
OWN_DIALECTS = re.compile(r"^[012]\.")


@dataclass(eq=False)
class Value:
    source: "Operator"
    entry: Json
    users: list["Operator"] = field(default_factory=list)

    @property
    def is_tensor(self) -> bool:
        return bool(self.entry["TT"]["#"] == "0.t_dtensor")

    @property
    def dtype(self) -> str:
        """Such as f32, i64 or ui8."""
        return str(self.entry["TT"]["D"][0]["#"]).removeprefix("0.t_") if self.is_tensor else ""

    @property
    def is_float32(self) -> bool:
        return self.dtype == "f32"

    @property
    def shape(self) -> list[int]:
        return list(self.entry["TT"]["D"][1]) if self.is_tensor else []

    @property
    def numbers(self) -> list[int] | None:
        """The integers, if the program spells them out. Axes and sizes are given that way."""
        return self.source["value"] if self.source.name == "full_int_array" else None


def plain(attribute: Json) -> Any:
    if "VD" in attribute:
        # JSON has no numbers for infinity and NaN, so they are spelled out.
        return float(attribute["VD"])
    data: Any = attribute.get("D")
    return list(map(plain, data)) if attribute["#"] == "0.a_array" else data


class Operator:
    def __init__(self, entry: Json, block: list[Json]) -> None:
        self.entry, self.block = entry, block
        # A final underscore marks the form of an operator that works in place.
        self.name = OWN_DIALECTS.sub("", entry["#"]).rstrip("_")
        self.inputs: list[Value] = []
        outputs = entry.get("O", [])
        self.outputs = [Value(self, one) for one in ([outputs] if self.name == "p" else outputs)]
        self.is_constant = self.name in ("p", "parameter", "full", "full_int_array")

    def __getitem__(self, name: str) -> Any:
        """The attribute of that name, or None."""
        attributes = self.entry.get("A", []) if self.name != "p" else []
        return next((plain(one["AT"]) for one in attributes if one["N"] == name), None)


class Program:
    def __init__(self, document: Json) -> None:
        self.document = document
        self.operators = list(self.walk(document.get("program", {})))
        values = {value.entry["%"]: value for op in self.operators for value in op.outputs}
        # An optional input that is left out has the number 0.
        absent = Operator({"#": "absent", "O": [{"%": 0, "TT": {"#": "NULL"}}]}, [])
        lookup = defaultdict(lambda: absent.outputs[0], values)
        for op in self.operators:
            op.inputs = [lookup[one["%"]] for one in op.entry.get("I", [])]
            given = [value for value in op.inputs if value.source is not absent]
            for value in given:
                value.users.append(op)
            op.is_constant |= bool(given) and all(value.source.is_constant for value in given)
        self.unused_numbers = itertools.count(max(values, default=0) + 1)

    def walk(self, owner: Json) -> Iterator[Operator]:
        """Every operator, in branches and loops too, after those whose results it takes."""
        for region in owner.get("regions", []):
            for block in region["blocks"]:
                arguments = [{"%": one["#"], "TT": one["TT"]} for one in block["args"]]
                yield Operator({"#": "arguments", "O": arguments}, [])
                for entry in block["ops"]:
                    yield Operator(entry, block["ops"])
                    yield from self.walk(entry)

    def text(self) -> bytes:
        return json.dumps(self.document).encode()

    def copy_input(self, op: Operator, index: int) -> None:
        """Have the operator read a copy of that input."""
        self.convert_input(op, index, "1.assign", [], op.inputs[index].entry["TT"])

    def compute_in_float64(self, op: Operator) -> None:
        for index, value in enumerate(op.inputs):
            if value.is_float32:
                self.convert_input(op, index, "1.cast", dtype("float64"), widened(value))
        for index, value in enumerate(op.outputs):
            if value.is_float32:
                wide: Json = {"%": next(self.unused_numbers), "TT": widened(value)}
                op.entry["O"][index] = wide
                cast = unary("1.cast", dtype("float32"), wide["%"], value.entry)
                op.block.insert(op.block.index(op.entry) + 1, cast)

    def convert_input(
        self, op: Operator, index: int, kind: str, attributes: list[Json], result_type: Json
    ) -> None:
        result = {"%": next(self.unused_numbers), "TT": result_type}
        conversion = unary(kind, attributes, op.entry["I"][index]["%"], result)
        op.block.insert(op.block.index(op.entry), conversion)
        op.entry["I"][index] = {"%": result["%"]}


def unary(kind: str, attributes: list[Json], source: int, result: Json) -> Json:
    return {"#": kind, "A": attributes, "I": [{"%": source}], "O": [result], "OA": []}


def dtype(name: str) -> list[Json]:
    return [{"N": "dtype", "AT": {"#": "1.a_dtype", "D": name}}]


def widened(value: Value) -> Json:
    result: Json = copy.deepcopy(value.entry["TT"])
    result["D"][0]["#"] = "0.t_f64"
    return result
