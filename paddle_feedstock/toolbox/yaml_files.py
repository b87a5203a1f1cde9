"""Read the YAML files that people edit."""

from pathlib import Path
from typing import Any

from .messages import Failure


def read_yaml(file: Path) -> dict[str, Any]:
    """Every scalar stays text, so that 3.10 does not become 3.1. An empty file has no keys."""
    # The command line imports this module before it has installed the driver's libraries.
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        content = YAML(typ="base", pure=True).load(file) or {}
    except YAMLError as error:
        # The error's own text quotes lines of the file, which may hold a password.
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1} of {file}" if mark else file
        problem = str(getattr(error, "problem", "it is not UTF-8 text")).split(" with value")[0]
        raise Failure(f"{place} is not valid YAML: {problem}. Correct it.") from None
    if not isinstance(content, dict):
        raise Failure(f"{file} does not hold `key: value` lines. Correct it.")
    return content
