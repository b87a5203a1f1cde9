"""The verdict on a build, as Markdown that can be pasted into a bug tracker."""

import platform
import re
from dataclasses import dataclass
from pathlib import Path

from .target import Target

# The packages, lines of /proc/cpuinfo and variables that decide which code computes.
PACKAGES = ("paddlepaddle", "libblas", "libopenblas", "mkl", "sleef", "libstdcxx")
CPU_LINE = re.compile(r"(?m)^(model name|isa|uarch|CPU part|Features)\s*: (.*)")
VARIABLE = re.compile(r"FLAGS_|OPENBLAS_|MKL_|QEMU_CPU$|PADDLE_(KERNELS|FIXES|GEMM|ONEDNN)$")


@dataclass(frozen=True)
class Finding:
    name: str
    place: str
    verdict: str
    details: str


def environment_facts(target: Target) -> dict[str, str]:
    facts = {"platform": target.platform.subdir, **target.versions}
    for record in sorted(target.prefix.glob("conda-meta/*-*-*.json")):
        name, version, build = record.stem.rsplit("-", 2)
        if name in PACKAGES:
            facts[name] = f"{version} {build}"
    if target.is_emulated:
        facts["CPU"] = f"emulated on {platform.machine()}"
    else:
        facts |= dict(CPU_LINE.findall(Path("/proc/cpuinfo").read_text()))
    facts["Linux"] = platform.release()
    return facts | {name: text for name, text in target.variables.items() if VARIABLE.match(name)}


def markdown(target: Target, count: str, findings: list[Finding]) -> str:
    lines = [f"# Paddle {target.release} on {target.platform.subdir}", "", count, ""]
    lines += [f"- {name}: `{value}`" for name, value in environment_facts(target).items()]
    for finding in findings:
        lines += [
            *("", f"## `{finding.name}` {finding.verdict}", ""),
            f"The example is in the docstring at `{finding.place}`. To run it alone:",
            f"`python -m paddle_feedstock verify PREFIX --filter {finding.name}`",
            *("", "```", finding.details.replace(str(target.prefix), "PREFIX"), "```"),
        ]
    return "\n".join(lines) + "\n"
