"""Follow a build's log, show its progress, and write the report for a bug tracker."""

import os
import platform
import re
import time
from collections import Counter, deque
from pathlib import Path

from paddle_recipe.memory import GIB, usable_memory

from . import tools
from .plan import Plan
from .system import say

STAGE = re.compile(r"==> ([a-z]+)$")
# The build tools' own lines that open a stage.
TOOL_STAGES = {"audit: passed": "package", "Collecting tests from": "test", "TEST START": "test"}
PERCENT = re.compile(r"\[ *(\d+)%\]")
RESULT = re.compile(r"(gate|audit): |=+ .*\d+ (passed|failed).* in |.*(imports|pip check).* passed")
FACT = re.compile(r"-- The CXX compiler identification|jobs: |flags: |options: ")
HIDDEN_LOG = re.compile(r"--- hidden log (\S+)")
ERROR = re.compile(
    r"\berror: |CMake Error|^fatal: |undefined reference|No space left|^E {3}|^[\w.]*Error: "
)
# From here on, a build tool says only that the script failed.
SCRIPT_FAILED = re.compile(
    r"Script failed|CalledProcessError: Command .*/bin/bash|Tests failed for"
)
ERROR_LINES = 6
ADVICE = {
    # system.explain has the cure for this one.
    "No space left|quota exceeded": "",
    "Killed|out of memory|memory exhausted": "Memory ran out. Run again with a lower MAX_JOBS.",
    "gate: error": "Mend what the gate names. If it is wrong, run again with PADDLE_GATE=warn.",
    "audit: error": "Mend what the audit names, in build.sh or scripts/install.py.",
    "^E {3}": "A package test failed, so nothing was published. The log has the test's output.",
    "(?i)rvv|sleef": "Run again with --scalar, which builds without SLEEF and the vector kernels.",
    "": "Mend this error and run the same command again.",
}


class Report:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        route = "wheel" if plan.from_wheel else "source"
        stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
        self.log = (
            plan.output / "logs" / f"{plan.platform}-py{plan.python_version}-{route}-{stamp}.log"
        )
        self.file = self.log.with_suffix(".md")
        self.stages = [("preflight", time.monotonic())]
        self.percent = 0
        self.peak_memory = 0
        self.cache_events: Counter[str] = Counter()
        self.facts: list[str] = []
        self.results: list[str] = []
        self.error: list[str] = []
        # How many more lines belong to the error.
        self.room = 0
        self.last_lines: deque[str] = deque(maxlen=ERROR_LINES)
        self.script_failed = False
        self.error_source = self.current_source = self.log.name

    def begin(self, stage: str) -> None:
        if stage != self.stages[-1][0]:
            self.stages.append((stage, time.monotonic()))
            self.percent = 0
            self.show(stage)

    def show(self, text: str) -> None:
        minutes, seconds = divmod(int(time.monotonic() - self.stages[0][1]), 60)
        say(f"[{minutes:3}:{seconds:02}] {text}")

    def read(self, line: str) -> None:
        if RESULT.match(line):
            self.results.append(line.strip("= "))
            self.show(f"  {self.results[-1]}")
        elif FACT.match(line):
            self.facts.append(line.removeprefix("-- "))
        if stage := STAGE.match(line):
            self.begin(stage[1])
        for opening, name in TOOL_STAGES.items():
            if line.startswith(opening):
                self.begin(name)
        done = PERCENT.match(line) if self.stages[-1][0] == "compile" else None
        if done and int(done[1]) > self.percent:
            self.percent = int(done[1])
            self.show(f"  {self.percent}%")
        self.look_for_error(line)

    def look_for_error(self, line: str) -> None:
        """Keep the first error and what follows it. A sub-build's own log beats make's summary."""
        self.script_failed |= bool(SCRIPT_FAILED.search(line))
        if self.script_failed or line.startswith("Traceback"):
            self.room = 0
            return
        if line[:1].strip():
            self.last_lines.append(line)
        if hidden := HIDDEN_LOG.match(line):
            self.current_source, self.room = hidden[1], 0
        is_better = self.error_source == self.log.name != self.current_source
        if ERROR.search(line) and (not self.error or is_better):
            self.error, self.error_source, self.room = [], self.current_source, ERROR_LINES
        if line and self.room:
            self.error.append(line)
            self.room -= 1

    def diagnosis(self) -> str:
        text = "\n".join(self.error or self.last_lines)
        advice = next(cure for sign, cure in ADVICE.items() if re.search(sign, text, re.MULTILINE))
        stage = self.stages[-1][0]
        return f"the {stage} stage failed. From {self.error_source}:\n\n{text}\n\n{advice}".strip()

    def sample_memory(self, session: int) -> None:
        """Add up the resident memory of the build's processes."""
        pages = 0
        for stat in Path("/proc").glob("[0-9]*/stat"):
            try:
                fields = stat.read_bytes().rpartition(b")")[2].split()
            except OSError:
                continue
            pages += int(fields[21]) if fields and int(fields[3]) == session else 0
        self.peak_memory = max(self.peak_memory, pages * os.sysconf("SC_PAGE_SIZE"))

    def write(self, failure: str | None = None) -> None:
        plan, events = self.plan, self.cache_events
        ends = [start for _, start in self.stages[1:]] + [time.monotonic()]
        hits = events["direct_cache_hit"] + events["preprocessed_cache_hit"]
        remote_hits, misses = events["remote_storage_hit"], events["cache_miss"]
        package, build = plan.rendered["package"], plan.rendered["build"]
        sections = {
            "Versions": [
                f"{package['name']} {package['version']} {build['string']}",
                f"built with {plan.tool}; tools: {', '.join(tools.PROGRAMS['build'])}",
                f"{platform.platform()}, {os.cpu_count()} cores, {usable_memory() / GIB:.0f} GiB",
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
        lines = [
            f"# {'Failed' if failure else 'Built'}: {plan.platform}, Python {plan.python_version}"
        ]
        if failure:
            lines += ["", "```", failure, "```"]
        for title, items in sections.items():
            lines += ["", f"## {title}", "", *(f"- {item}" for item in items)]
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_text("\n".join(lines) + "\n", encoding="utf-8")
