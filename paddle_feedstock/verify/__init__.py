"""Judge any build of Paddle by upstream's own examples and what the official wheel gives."""

import math
import os
import time
from collections.abc import Collection, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from .. import IS_CHECKOUT
from ..toolbox.messages import Failure, UsageError, say
from . import examples, recording, results, running
from .examples import Example
from .report import Finding, markdown
from .results import Result
from .target import Target, opened

DEFAULT_REPORT = Path("verify-report.md")
TIMEOUT, EMULATED_TIMEOUT = 120, 600
SECONDS_BETWEEN_PROGRESS = 10


def run_with_progress(
    target: Target, chosen: Collection[Example], timeout: float, variables: Mapping[str, str]
) -> Iterator[tuple[str, Result]]:
    say(f"Running {len(chosen)} examples of Paddle {target.release} on {target.platform.subdir}")
    shown = time.monotonic()
    for done, outcome in enumerate(running.run(target, chosen, timeout, variables), 1):
        yield outcome
        if time.monotonic() - shown > SECONDS_BETWEEN_PROGRESS:
            shown = time.monotonic()
            say(f"  {done} of {len(chosen)}")


def record_expected(target: Target, timeout: float) -> None:
    additions = (target.paddle / "_conda", target.paddle.with_name("paddle_kernels"))
    if any(map(Path.exists, additions)) or target.platform.subdir != "linux-64":
        raise UsageError("--record needs an environment with the official wheel alone, on x86-64.")
    working = examples.read(target.paddle)
    runs = []
    for variables in recording.CONDITIONS:
        runs.append(dict(run_with_progress(target, working.values(), timeout, variables)))
        working = {name: each for name, each in working.items() if not runs[-1][name].error}
    expected = {name: recording.steady_values([run[name] for run in runs]) for name in working}
    # An example with no number to compare would only take time.
    expected = {
        name: values
        for name, values in expected.items()
        if any(summary.numbers for summary in values.values())
    }
    file = results.store(target.release, expected)
    say(f"Wrote the results of {len(expected)} examples to {file}")


def judge(target: Target, pattern: str, timeout: float) -> tuple[int, list[Finding]]:
    """The number of examples judged, and what is wrong."""
    expected = results.load(target.release)
    names = [name for name in expected if fnmatchcase(name, pattern)]
    if not names:
        raise UsageError(f"no example's name matches {pattern}. Try a filter such as '*linalg*'.")
    installed = examples.read(target.paddle)
    if missing := [name for name in names if name not in installed]:
        raise Failure(
            f"{target.paddle} lacks {len(missing)} of the examples of Paddle {target.release}, "
            f"such as {missing[0]}. Its .py files must be those of that release."
        )
    findings = []
    for name, result in run_with_progress(target, [installed[n] for n in names], timeout, {}):
        details = "\n".join(results.differences(expected[name], result.values))
        if result.error or details:
            verdict = result.error or "differs"
            say(f"{name} {verdict}")
            details = result.output if result.error else details
            findings.append(Finding(name, installed[name].place, verdict, details))
    return len(names), sorted(findings, key=lambda finding: finding.name)


def judge_and_report(target: Target, pattern: str, timeout: float, report: Path) -> None:
    judged, findings = judge(target, pattern, timeout)
    different = sum(finding.verdict == "differs" for finding in findings)
    count = (
        f"{judged} examples judged: {judged - len(findings)} agree with the official wheel, "
        f"{different} differ, {len(findings) - different} are broken."
    )
    say(count)
    report.write_text(markdown(target, count, findings), encoding="utf-8")
    if findings:
        raise Failure(f"this build does not match the official wheel. The details are in {report}")
    say(f"The report is in {report}")


def verify(
    target: Path,
    pattern: str = "*",
    report: Path | None = None,
    timeout: float | None = None,
    record: bool = False,
) -> None:
    """Raise Failure if an example that works upstream is broken or differs in this build."""
    report = report or DEFAULT_REPORT
    if timeout is not None and not 0 < timeout < math.inf:
        raise UsageError("--timeout must be a positive number of seconds.")
    if record and (pattern != "*" or not IS_CHECKOUT):
        raise UsageError("--record writes all results into a checkout. Run it there, unfiltered.")
    if not record and not can_be_written(report):
        raise UsageError(f"{report} cannot be written. Name another file with --report.")
    with opened(target) as build:
        timeout = timeout or (EMULATED_TIMEOUT if build.is_emulated else TIMEOUT)
        if record:
            record_expected(build, timeout)
        else:
            judge_and_report(build, pattern, timeout, report)


def can_be_written(file: Path) -> bool:
    if file.exists():
        return not file.is_dir() and os.access(file, os.W_OK)
    return file.parent.is_dir() and os.access(file.parent, os.W_OK)
