"""Run a suite from benchmarks/, which defines `measure(pattern) -> list[Result]` and `UNIT`."""

import importlib
import json
import sys
from pathlib import Path

from .. import FEEDSTOCK
from ..toolbox.messages import UsageError, say
from .measurement import Result


def cell(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"


def table(results: list[Result]) -> str:
    headings = list(dict.fromkeys(key for result in results for key in result.columns()))
    lines = [f"| name | {' | '.join(headings)} |", f"|{'---|' * (len(headings) + 1)}"]
    for result in results:
        values = result.columns()
        cells = [cell(values[key]) if key in values else "" for key in headings]
        lines.append(f"| {result.name} | {' | '.join(cells)} |")
    return "\n".join(lines)


def bench(suite: str, json_file: Path | None, pattern: str = "*") -> None:
    """Run the cases whose names match the glob."""
    if json_file and not json_file.parent.is_dir():
        raise UsageError(f"{json_file.parent} is not a folder. Give --json a path inside one.")
    if json_file and json_file.is_dir():
        raise UsageError(f"{json_file} is a folder. Give --json the name of a file.")
    sys.path.append(str(FEEDSTOCK))
    module = importlib.import_module(f"benchmarks.{suite.replace('-', '_')}")
    results: list[Result] = module.measure(pattern)
    say(f"\n{module.UNIT}\n\n{table(results)}")
    if json_file:
        rows = [{"name": result.name, **result.columns()} for result in results]
        json_file.write_text(json.dumps(rows, indent=2) + "\n")
