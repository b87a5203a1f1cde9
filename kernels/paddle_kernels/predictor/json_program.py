"""Edit the operators of a model in Paddle's JSON format.

In that format "#" is a thing's kind, "%" a value's number and "TT" its type. An operator has
attributes "A", inputs "I" and outputs "O".
"""

import json
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]
# It gives the operators that take the place of one.
Edit = Callable[[Json], list[Json]]


def edit_blocks(owner: Json, edit: Edit) -> None:
    for region in owner.get("regions", []):
        for block in region["blocks"]:
            for operator in block["ops"]:
                edit_blocks(operator, edit)
            block["ops"] = [new for operator in block["ops"] for new in edit(operator)]


def edited(program: bytes, edit: Edit, from_version: int = 0) -> bytes:
    """Edit each operator, in branches and loops too. Without a change, give the same bytes."""
    try:
        document = json.loads(program)
        if document["base_code"]["version"] < from_version:
            return program
        before = json.dumps(document)
        edit_blocks(document["program"], edit)
    except (ValueError, LookupError, TypeError, AttributeError):
        # Paddle has its own message for a damaged model.
        return program
    after = json.dumps(document)
    return program if after == before else after.encode()
