"""Read a build's log as it is written: show its progress, and keep its results and its error."""

import posixpath
import re
import time
from collections import deque

from ..toolbox.messages import say

STAGE = re.compile(r"==> ([a-z]+)$")
# The build tools' own lines that open a stage.
TOOL_STAGES = {"audit: passed": "package", "TEST START": "test"}
PERCENT = re.compile(r"\[ *(\d+)%\]")
RESULT = re.compile(
    r"(gate|audit|early test): |=+ .*\d+ (passed|failed).* in |.*(imports|pip check).* passed"
)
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
# How make names an object file that it could not compile.
FAILED_OBJECT = re.compile(r"g?make(?:\[\d+\])?: \*\*\* \[(?:.*: )?(\S+)\.o\] (?:Error|Killed)")
CMAKE_OBJECT_FOLDER = re.compile(r"CMakeFiles/[^/]+\.dir/")


class Progress:
    def __init__(self, log_name: str) -> None:
        self.log_name = log_name
        self.stages = [("preflight", time.monotonic())]
        self.percent = 0
        self.facts: list[str] = []
        self.results: list[str] = []
        self.failed_files: list[str] = []
        self.error: list[str] = []
        self.lines_to_keep = 0
        self.last_lines: deque[str] = deque(maxlen=ERROR_LINES)
        self.script_failed = False
        self.error_source = self.current_source = log_name

    def begin(self, stage: str) -> None:
        if stage != self.stages[-1][0]:
            self.stages.append((stage, time.monotonic()))
            self.percent = 0
            self.show(stage)
            if stage == "test":
                # The package was made, so no error that came before can have been fatal.
                self.forget_error()

    def forget_error(self) -> None:
        self.error, self.lines_to_keep = [], 0

    def show(self, text: str) -> None:
        minutes, seconds = divmod(int(time.monotonic() - self.stages[0][1]), 60)
        say(f"[{minutes:3}:{seconds:02}] {text}")

    def note(self, result: str) -> None:
        self.results.append(result)
        self.show(f"  {result}")

    def read(self, line: str) -> None:
        if RESULT.match(line):
            self.note(line.strip("= "))
        elif failed := FAILED_OBJECT.match(line):
            self.failed_files.append(posixpath.normpath(CMAKE_OBJECT_FOLDER.sub("", failed[1])))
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
        """Keep the first error and what follows it. Prefer one from a sub-build's own log."""
        self.script_failed |= bool(SCRIPT_FAILED.search(line))
        if self.script_failed or line.startswith("Traceback"):
            self.lines_to_keep = 0
            return
        if line[:1].strip():
            self.last_lines.append(line)
        if hidden := HIDDEN_LOG.match(line):
            self.current_source, self.lines_to_keep = hidden[1], 0
        is_better = self.error_source == self.log_name != self.current_source
        if ERROR.search(line) and (not self.error or is_better):
            self.error, self.error_source, self.lines_to_keep = [], self.current_source, ERROR_LINES
        if line and self.lines_to_keep:
            self.error.append(line)
            self.lines_to_keep -= 1
