"""Find everything that would stop a build, before it starts."""

import os
import re
import shutil

from paddle_recipe.memory import GIB, usable_memory

from . import emulation, sources, tools
from .plan import Plan
from .system import Failure, in_parallel, say

# GiB of disk and of memory. The source figures are estimates: Paddle is known to build in 15.
SOURCE_NEEDS = (25, 6)
WHEEL_NEEDS = (6, 2)


def check_packages(plan: Plan) -> list[str]:
    glibc = plan.variant["c_stdlib_version"] if plan.is_cross else None
    for_tests = [
        s for t in plan.rendered["tests"] for s in t.get("requirements", {}).get("run", [])
    ]
    environments = {
        "build": (plan.requirements("build"), tools.NATIVE, None),
        "host": (plan.requirements("host"), plan.platform, glibc),
        "test": ([*plan.requirements("run"), *for_tests], plan.platform, glibc),
    }
    problems = []
    for name, (specs, subdir, floor) in environments.items():
        try:
            tools.solve(specs, plan.channels, subdir, floor)
        except tools.Unsolvable as error:
            missing = tools.missing(specs, plan.channels, subdir)
            detail = f"lacks {', '.join(missing)}" if missing else f"has a conflict:\n{error}"
            problems.append(
                f"For the {name} environment, {', '.join(plan.channels)} ({subdir}) {detail}\n"
                "Use a network or mirror that has all of the channel, or change the recipe's pins."
            )
        except Failure as error:
            return [*problems, str(error)]
    return problems


def check_emulation(plan: Plan) -> list[str]:
    try:
        emulation.launcher(plan.platform)
    except Failure as error:
        return [str(error)]
    return []


def check_path(plan: Plan) -> list[str]:
    path = str(plan.work)
    # ar's scripts and setup.py's regular expressions hold the path unquoted.
    unsafe = re.findall(r"\s" if plan.from_wheel else r"[^A-Za-z0-9_./-]|third_party", path)
    # conda cuts these out of a channel's URL, wherever they stand.
    unsafe += re.findall(f"/noarch|/{plan.platform}", path)
    if unsafe:
        found = ", ".join(map(repr, sorted(set(unsafe))))
        return [f"The build cannot take {found} in its path, {path}\nChoose another --output-dir."]
    return []


def check_resources(plan: Plan) -> list[str]:
    disk, memory = WHEEL_NEEDS if plan.from_wheel else SOURCE_NEEDS
    nearest = next(path for path in (plan.output, *plan.output.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        return [f"{nearest} is not a folder that you can write to.\nChoose another --output-dir."]
    shortages = []
    if (free := shutil.disk_usage(nearest).free / GIB) < disk:
        shortages.append(
            f"Too little disk: {free:.1f} GiB in {nearest}, and the build needs about {disk}.\n"
            "Free some, run --clean, or choose another --output-dir."
        )
    if (usable := usable_memory() / GIB) < memory:
        shortages.append(
            f"Too little memory: {usable:.1f} GiB, and the build needs about {memory}.\n"
            "Cross-build on a larger machine, or add swap and set PADDLE_GATE=warn."
        )
    if os.environ.get("PADDLE_GATE") != "warn":
        return shortages
    for shortage in shortages:
        say(f"warning: {shortage.splitlines()[0]}")
    return []


def check_distcc(plan: Plan) -> list[str]:
    if plan.from_wheel or not os.environ.get("DISTCC_HOSTS"):
        return []
    if not plan.ccache:
        return [
            "DISTCC_HOSTS is set, but only ccache calls distcc.\nDrop --no-ccache, or unset it."
        ]
    if not shutil.which("distcc"):
        return [
            "DISTCC_HOSTS is set, but distcc is not on PATH.\nInstall it, or unset the variable."
        ]
    return []


def check(plan: Plan) -> None:
    build_string = plan.rendered["build"]["string"]
    say(f"Preflight: {plan.platform}, Python {plan.python_version}, {build_string}")
    checks = (
        sources.collect_for,
        check_packages,
        check_emulation,
        check_path,
        check_resources,
        check_distcc,
    )
    problems = [problem for found in in_parallel(lambda c: c(plan), checks) for problem in found]
    if problems:
        items = "\n".join("\n- " + problem.replace("\n", "\n  ") for problem in problems)
        raise Failure(f"preflight found what would stop this build:\n{items}")
    say("Preflight passed")
