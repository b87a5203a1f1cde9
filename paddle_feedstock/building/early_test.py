"""Make the test environment before a long compile, and run in it all that needs no Paddle."""

import os
from pathlib import Path

from ..fetching import tools
from ..planning import solving
from ..planning.plan import Plan
from ..toolbox.messages import Failure, say
from ..toolbox.processes import Command
from ..toolbox.storage import once
from .report import Report
from .runner import run_in_work_folder

SCRIPT = "tests/before_paddle.py"


def environment(plan: Plan) -> Path:
    """The environment is cached, because the first imports in a new one are slow under qemu."""
    package = solving.finalized(plan)
    specs = [*package["depends"], *solving.needed_by_tests(plan)]
    glibc = solving.foreign_glibc(plan)
    records = tools.solve(specs, plan.channels, plan.platform, glibc, package["constraints"])
    exact = sorted(f"{r.name.normalized} =={r.version} {r.build}" for r in records)

    def install(prefix: Path) -> None:
        tools.create_environment(prefix, exact, plan.channels, plan.platform, glibc)

    return once("early-test", (plan.channels, plan.platform, exact), install)


def run(plan: Plan, lock: int, report: Report) -> None:
    if not (
        plan.compiles_paddle and any(s.startswith("python ") for s in plan.requirements("run"))
    ):
        return
    report.begin("early test")
    python = environment(plan) / "bin/python"
    # -I keeps out the user's own packages.
    command: Command = [python, "-I", plan.recipe_folder / SCRIPT]
    try:
        run_in_work_folder(plan, command, lock, report)
    except Failure as error:
        if os.environ.get("PADDLE_GATE") != "warn":
            raise
        say(f"warning: {error}")
        report.forget_error()
