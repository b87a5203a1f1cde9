"""Run a suite from benchmarks/, which defines `measure() -> list[Result]` and `UNIT`."""

import importlib
import json
import sys
from dataclasses import dataclass, field
from pathlib import Path

from . import FEEDSTOCK
from .system import UsageError, say


@dataclass(frozen=True)
class Result:
    name: str
    baseline: float
    ours: float
    # Further columns.
    extra: dict[str, float] = field(default_factory=dict)

    def columns(self) -> dict[str, float]:
        speedup = self.baseline / self.ours
        return {"baseline": self.baseline, "ours": self.ours, "speedup": speedup, **self.extra}


def bench(suite: str, json_file: Path | None) -> None:
    if json_file and not json_file.parent.is_dir():
        raise UsageError(f"{json_file.parent} is not a folder. Give --json a path inside one.")
    sys.path.append(str(FEEDSTOCK))
    module = importlib.import_module(f"benchmarks.{suite.replace('-', '_')}")
    results: list[Result] = module.measure()
    headings = list(dict.fromkeys(key for result in results for key in result.columns()))
    say(f"\n{module.UNIT}\n\n| name | {' | '.join(headings)} |\n|{'---|' * (len(headings) + 1)}")
    for result in results:
        values = result.columns()
        cells = [f"{values[key]:,.2f}" if key in values else "" for key in headings]
        say(f"| {result.name} | {' | '.join(cells)} |")
    if json_file:
        rows = [{"name": result.name, **result.columns()} for result in results]
        json_file.write_text(json.dumps(rows, indent=2) + "\n")
