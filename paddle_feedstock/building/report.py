"""The report of one build, written for a bug tracker."""

import os
import platform
import time
from collections import Counter
from pathlib import Path

from paddle_recipe.memory import GIB, usable_memory

from ..fetching import tools
from ..planning.plan import Plan
from ..toolbox.processes import resident_memory
from ..toolbox.urls import redacted
from . import channel, cures, kept
from .progress import Progress


class Report(Progress):
    def __init__(self, plan: Plan, retested: Path | None = None) -> None:
        route = "retest" if retested else "wheel" if plan.from_wheel else "source"
        stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
        name = f"{plan.platform}-py{plan.python_version}-{route}-{stamp}"
        super().__init__(f"{name}.log")
        self.plan = plan
        self.retested = retested
        self.log = plan.output / "logs" / f"{name}.log"
        self.file = self.log.with_suffix(".md")
        self.kept = plan.output / kept.FOLDER / name
        self.emulator = "none"
        self.peak_memory = 0
        self.cache_events: Counter[str] = Counter()

    def diagnosis(self) -> str:
        text = "\n".join(self.error or self.last_lines)
        parts = [f"the {self.stages[-1][0]} stage failed. From {self.error_source}:", text]
        if self.failed_files:
            files = sorted(set(self.failed_files))
            parts.append("\n  ".join([f"Files that did not compile ({len(files)}):", *files]))
        return "\n\n".join([*parts, cures.for_error(text, self.plan.from_wheel)]).strip()

    def sample_memory(self, session: int) -> None:
        self.peak_memory = max(self.peak_memory, resident_memory(session))

    def subject(self) -> str:
        if self.retested:
            return self.retested.name
        package, build = self.plan.rendered["package"], self.plan.rendered["build"]
        return f"{package['name']} {package['version']} {build['string']}"

    def write(self, failure: str | None = None) -> None:
        plan, events = self.plan, self.cache_events
        ends = [start for _, start in self.stages[1:]] + [time.monotonic()]
        hits = events["direct_cache_hit"] + events["preprocessed_cache_hit"]
        remote_hits, misses = events["remote_storage_hit"], events["cache_miss"]
        sections = {
            "Versions": [
                self.subject(),
                f"built with {plan.tool}; tools: {', '.join(tools.PROGRAMS['build'])}",
                f"{platform.platform()}, {os.cpu_count()} cores, {usable_memory() / GIB:.0f} GiB",
                f"emulator: {self.emulator}",
            ],
            "Flags": [*(f"{key}: {value}" for key, value in plan.variant.items()), *self.facts],
            "Time": [
                f"{name}: {end - start:.0f} s"
                for (name, start), end in zip(self.stages, ends, strict=True)
            ],
            "Resources": [
                f"peak memory: {self.peak_memory / GIB:.2f} GiB",
                f"ccache: {hits} hits ({remote_hits} remote), {misses} misses",
            ],
            "Gate, audit and tests": self.results or ["none ran"],
        }
        if files := sorted(self.kept.glob("*")):
            sections["Kept"] = list(map(str, files))
        outcome = "Failed" if failure else "Tested" if self.retested else "Built"
        lines = [f"# {outcome}: {plan.platform}, Python {plan.python_version}"]
        if failure:
            lines += ["", "```", failure, "```"]
        for title, items in sections.items():
            lines += ["", f"## {title}", "", *(f"- {item}" for item in items)]
        channel.create(plan.output)
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_text(redacted("\n".join(lines)) + "\n", encoding="utf-8")
