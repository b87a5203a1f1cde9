"""Edit the operators of a model in Paddle's JSON format.

In that format "#" is a thing's kind, and "TT" a value's type. An operator has attributes "A",
inputs "I" and outputs "O".
"""

import json
from collections.abc import Callable, Iterator
from typing import Any

Json = dict[str, Any]


def operators(owner: Json) -> Iterator[Json]:
    """Every operator, in branches and loops too."""
    for region in owner.get("regions", []):
        for block in region["blocks"]:
            for operator in block["ops"]:
                yield operator
                yield from operators(operator)


def edited(program: bytes, edit: Callable[[Json], None]) -> bytes:
    """The program after `edit` has seen each operator, or the same bytes if it changed none."""
    try:
        document = json.loads(program)
        before = json.dumps(document)
        for operator in operators(document["program"]):
            edit(operator)
    except (ValueError, LookupError, TypeError, AttributeError):
        # Paddle has its own message for a damaged model.
        return program
    after = json.dumps(document)
    return program if after == before else after.encode()
