"""Solve the build's and the tests' environments before the build starts."""

import json
from collections.abc import Sequence
from typing import Any

from paddle_recipe import audit, platforms

from ..fetching import credentials, mirrors, package_caches, tools
from ..toolbox.messages import Failure
from ..toolbox.processes import Command, run
from ..toolbox.storage import scratch_folder
from .plan import Plan

CURE = "Use a network or mirror that has all of the channel, or change the recipe's pins."


def foreign_glibc(plan: Plan) -> str | None:
    return plan.variant["c_stdlib_version"] if plan.is_cross else None


def finalized(plan: Plan) -> dict[str, list[str]]:
    """Have rattler-build solve build and host. Return the package's `depends` and `constraints`."""
    glibc = foreign_glibc(plan)
    env = plan.recipe_environment | ({"CONDA_OVERRIDE_GLIBC": glibc} if glibc else {})
    with scratch_folder() as scratch, package_caches.claimed() as packages:
        command: Command = [
            *(tools.program("build", "rattler-build"), "build", "--render-only", "--with-solve"),
            *(*plan.recipe_arguments, "--output-dir", scratch, *credentials.for_rattler_build()),
        ]
        (output,) = json.loads(run(command, env=env | package_caches.variables(packages)))
    sections: dict[str, list[dict[str, Any]]] = output["finalized_dependencies"]["run"]
    return {
        name: [entry.get("spec") or entry["source"] for entry in sections.get(name, [])]
        for name in ("depends", "constraints")
    }


def needed_by_tests(plan: Plan) -> list[str]:
    tests = plan.rendered.get("tests", [])
    specs = [spec for test in tests for spec in test.get("requirements", {}).get("run", [])]
    return specs + ["pip" for test in tests if "python" in test]


def unsolved(
    plan: Plan, name: str, specs: Sequence[str], constraints: Sequence[str] = ()
) -> list[str]:
    """Say why an environment does not solve, if it does not."""
    subdir, glibc = (
        (tools.NATIVE, None) if name == "build" else (plan.platform, foreign_glibc(plan))
    )
    try:
        tools.solve(specs, plan.channels, subdir, glibc, constraints)
    except tools.Unsolvable as error:
        missing = tools.missing(specs, plan.channels, subdir)
        detail = f"lacks {', '.join(missing)}" if missing else f"has a conflict:\n{error}"
        return [
            f"For the {name} environment, {', '.join(plan.channels)} ({subdir}) {detail}\n{CURE}"
        ]
    return []


def absent_platform(plan: Plan) -> list[str]:
    """Some mirrors copy a fixed list of platforms. Every platform has a libgcc and a Python."""
    basics = ["libgcc", "python"]
    if len(tools.missing(basics, plan.channels, plan.platform)) < len(basics):
        return []
    names = (plan.config.read() | dict(plan.overrides))["channel_sources"].split(",")
    places = [
        f"{address} (chosen by {setting})" if (setting := mirrors.origin(name)) else address
        for name, address in zip(names, plan.channels, strict=True)
    ]
    return [
        f"There are no {plan.platform} packages at {', '.join(places)}.\n"
        "A mirror or proxy may leave that platform out. Name one that has it: --channel-mirror URL"
    ]


def absent_python(plan: Plan) -> list[str]:
    oldest = plan.config.python
    is_older = audit.version_key(plan.python_version) < audit.version_key(oldest)
    has_other_channels = plan.config.read()["channel_sources"] != "conda-forge"
    if plan.platform != platforms.RISCV64.subdir or not is_older or has_other_channels:
        return []
    cure = "Install this wheel with pip instead." if plan.own_wheel else "Drop --python."
    return [
        f"conda-forge has no Python {plan.python_version} for {plan.platform}: "
        f"its packages there start at {oldest}.\n{cure}"
    ]


def problems(plan: Plan) -> list[str]:
    for channel in plan.channels:
        mirrors.require_answer(channel)
    try:
        package = finalized(plan)
    except Failure as error:
        # rattler-build stops at its first fault, so each environment is tried again by itself.
        found = [
            *unsolved(plan, "build", plan.requirements("build")),
            *unsolved(plan, "host", plan.requirements("host")),
            *unsolved(plan, "test", [*plan.requirements("run"), *needed_by_tests(plan)]),
        ]
        if found:
            return [*absent_platform(plan), *found]
        return [f"The environments do not solve: {error}\n{CURE}"]
    specs = [*package["depends"], *needed_by_tests(plan)]
    return unsolved(plan, "test", specs, package["constraints"])


def check_packages(plan: Plan) -> list[str]:
    try:
        return absent_python(plan) or problems(plan)
    except Failure as error:
        return [str(error)]
