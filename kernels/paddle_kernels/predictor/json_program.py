"""Check and edit a model in Paddle's JSON format.

In that format "#" is a thing's kind, "%" a value's number and "TT" its type. An operator has
attributes "A", inputs "I" and outputs "O". A parameter is an operator of the kind "p".
"""

import itertools
import json
from collections.abc import Callable, Iterator
from typing import Any

Json = dict[str, Any]
# It gives the operators that take the place of one.
Edit = Callable[[Json], list[Json]]

ENDS = ("1.data", "1.fetch")
# The results of these may share storage with their inputs.
VIEWS = {
    *("0.combine", "0.slice", "0.split", "1.as_complex", "1.as_real", "1.as_strided", "1.flatten"),
    *("1.reshape", "1.share_data", "1.squeeze", "1.unsqueeze", "1.view_dtype", "1.view_shape"),
}


def blocks(owner: Json) -> list[Json]:
    return [block for region in owner.get("regions", ()) for block in region["blocks"]]


def main_block(document: Json) -> Json:
    return blocks(document["program"])[0]


def operators(owner: Json) -> Iterator[Json]:
    """All of them in their order, with those in loops and branches."""
    for block in blocks(owner):
        for operator in block["ops"]:
            yield operator
            if "regions" in operator:
                yield from operators(operator)


def inputs(operator: Json) -> list[int]:
    return [value["%"] for value in operator.get("I", ())]


def outputs(operator: Json) -> list[Json]:
    return [operator["O"]] if operator["#"] == "p" else list(operator["O"])


def settings(operator: Json) -> dict[str, Any]:
    return {attribute["N"]: attribute["AT"].get("D") for attribute in operator["A"]}


def unused_numbers(document: Json) -> Iterator[int]:
    used = (value["%"] for one in operators(document["program"]) for value in outputs(one))
    return itertools.count(int(max(used, default=0)) + 1)


def check_values(owner: Json, outer: set[int]) -> None:
    """Paddle follows a null pointer for a value that is read and never made."""
    for block in blocks(owner):
        arguments = (*block["args"], *block.get("kwargs", ()))
        known = outer | {argument["#"] for argument in arguments}
        for operator in block["ops"]:
            if unknown := set(inputs(operator)) - known:
                kind, number = operator["#"], min(unknown)
                raise ValueError(f"its operator {kind} reads value {number}, which nothing gives")
            check_values(operator, known)
            known.update(value["%"] for value in outputs(operator))


def edit_operators(owner: Json, edit: Edit) -> None:
    for block in blocks(owner):
        for operator in block["ops"]:
            edit_operators(operator, edit)
        block["ops"] = [new for operator in block["ops"] for new in edit(operator)]


def restore_parameter_flags(document: Json) -> bool:
    """A model that was saved with trainable=False does not say which parameters its file holds."""
    bare = [one for one in main_block(document)["ops"] if one["#"] == "p" and "OA" not in one]
    for parameter in bare:
        # Whether it is persistable, stops gradients, and is trainable. Paddle marks by its name
        # what it does not save, such as an LSTM's dropout state.
        parameter["OA"] = [int("__non_persistable" not in parameter["A"][3]), 1, 0]
    return bool(bare)


def first_alike(block: Json) -> dict[int, int]:
    """For each value, the first that is computed in the same way. Paddle makes one of the two."""
    first: dict[int, int] = {}
    computations: dict[str, int] = {}
    for operator in block["ops"]:
        if "regions" not in operator and not operator["#"].endswith("_"):
            operands = [first.get(number, number) for number in inputs(operator)]
            computation = json.dumps([operator["#"], operator["A"], operands])
            for index, value in enumerate(outputs(operator)):
                first[value["%"]] = computations.setdefault(f"{computation}{index}", value["%"])
    return first


def separate_outputs(document: Json) -> bool:
    """Give each output a value of its own, and say whether that changed anything.

    A predictor's variable has one name, so it cannot be two outputs, or an input and an output.
    """
    block = main_block(document)
    feeds, fetches = ([one for one in block["ops"] if one["#"] == kind] for kind in ENDS)
    input_names = {settings(feed)["name"] for feed in feeds}
    first = first_alike(block) if len(fetches) > 1 else {}
    numbers, count, names = unused_numbers(document), len(block["ops"]), set()
    # The newest copy of each value that has a name.
    named = {value["%"]: value["%"] for feed in feeds for value in outputs(feed)}
    for fetch in fetches:
        (name,) = (attribute["AT"] for attribute in fetch["A"] if attribute["N"] == "name")
        if name["D"] in input_names:
            name["D"] = f"fetch_name_{settings(fetch)['col']}"
        value = first.get(inputs(fetch)[0], inputs(fetch)[0])
        if value in named and name["D"] not in names:
            # It copies the previous copy, since two copies of one value would be alike.
            copy = {**fetch["O"][0], "%": next(numbers)}
            assign = {"#": "1.assign", "A": [], "I": [{"%": named[value]}], "O": [copy]}
            block["ops"].insert(block["ops"].index(fetch), assign)
            fetch["I"] = [{"%": copy["%"]}]
        named[value] = inputs(fetch)[0]
        names.add(name["D"])
    return len(block["ops"]) > count


def written_values(document: Json) -> set[int]:
    """The values whose storage a run may change."""
    written: set[int] = set()
    for operator in reversed(list(operators(document["program"]))):
        kind = operator["#"]
        # A final underscore marks an operator that works in place.
        in_place = kind.endswith("_") and not (
            kind == "1.batch_norm_" and settings(operator).get("is_test")
        )
        # What enters or leaves a loop or a branch keeps its storage, and is not followed further.
        is_passed_on = "regions" in operator or kind.endswith(".yield")
        is_viewed = kind in VIEWS and any(value["%"] in written for value in outputs(operator))
        if in_place or is_passed_on or is_viewed:
            written.update(inputs(operator))
    return written
