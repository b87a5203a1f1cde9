"""Run as much of the source route as can be run without Paddle's sources."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from ..planning.plan import Plan
from ..toolbox.messages import Failure, say
from . import execution, headers, kernels, reading, recipe_run, toolchain
from .recipe_run import StandInBuild
from .toolchain import Toolchain

Check = Callable[[StandInBuild, Toolchain], str]

PACKAGE_CHECKS: dict[str, Check] = {
    "the stand-in, installed": recipe_run.use_package,
    "SLEEF": recipe_run.check_sleef,
    "kernel library": recipe_run.check_library,
}
# For each config and its options, what is checked on the tree that its recipe run leaves.
CHECKS: dict[str, dict[str, Check]] = {
    "linux_riscv64": {
        **PACKAGE_CHECKS,
        "every CPU header": headers.check_all,
        "base headers alone": headers.check_alone,
        "patched templates run": execution.check_portability,
        "BLAS and LAPACK": execution.check_linear_algebra,
        "vector code kept apart": kernels.check_isolation,
        "vector kernels": kernels.check_accuracy,
        "a page is read": reading.check_page,
    },
    "linux_riscv64 --sleef": PACKAGE_CHECKS,
    "linux_riscv64 --scalar": PACKAGE_CHECKS,
    # The aarch64 repack compiles the kernel library with the same compiler, on real Paddle.
    "linux_aarch64 --scalar": {"the stand-in, installed": recipe_run.use_package},
    "linux_64": {
        "the stand-in, installed": recipe_run.use_package,
        "patched templates run": execution.check_portability,
    },
}
NOT_COVERED = {
    "Paddle's .cc files, CMake and setup.py": "a stand-in tree; Debian's Eigen and glog",
    "conda-forge's riscv64 packages": "Debian's compiler and libraries",
    "cross-python's own scripts": "crossenv, with an activation script like theirs",
    "conda's Python 3.14 for riscv64": "Debian's Python",
    "Paddle's binary under the page": "a Python stand-in that only calls our engine",
    "the package's tests on riscv64": "they need Paddle",
    "riscv64 hardware": "qemu",
}


def plan_for(config: str, output: Path, tools: Toolchain) -> Plan:
    """`config` is a key of CHECKS."""
    name, *options = config.split()
    return recipe_run.make_plan(name, output, tools, "--scalar" in options, "--sleef" in options)


def rehearse_config(config: str, output: Path, tools: Toolchain) -> list[tuple[str, str, str]]:
    """Return a verdict, a subject and a detail for each check."""
    plan = plan_for(config, output, tools)
    label = config.replace("_", "-")
    # Under qemu the early test is slow, so only the default riscv64 build has it.
    early = config == "linux_riscv64"
    subject = f"{label}: {'early test, ' * early}recipe, gate and audit"
    say(f"==> {subject}")
    with ExitStack() as stack:
        try:
            built = stack.enter_context(recipe_run.run_recipe(plan, tools, early))
        except Failure as error:
            skipped = [(f"{label}: {name}", "needs the above") for name in CHECKS[config]]
            return [("failed", subject, str(error)), *(("not covered", *row) for row in skipped)]
        rows = [("passed", subject, "on the stand-in tree")]
        for name, check in CHECKS[config].items():
            subject = f"{label}: {name}"
            say(f"==> {subject}")
            try:
                rows.append(("passed", subject, check(built, tools)))
            except Failure as error:
                rows.append(("failed", subject, str(error)))
    return rows


def rehearse(output: Path) -> None:
    tools = toolchain.get()
    rows = [row for config in CHECKS for row in rehearse_config(config, output, tools)]
    rows += [("not covered", *row) for row in NOT_COVERED.items()]
    failures = [f"{subject}: {detail}" for verdict, subject, detail in rows if verdict == "failed"]
    say("\n".join(["", *failures, "", "A rehearsal, not a build of Paddle:"]))
    endings = []
    for verdict, subject, detail in rows:
        # The table has room for a detail's first line. The others follow it.
        summary, *rest = ("see above" if verdict == "failed" else detail).split("\n")
        say(f"  {verdict:12} {subject:54} {summary}")
        endings += rest
    say("\n".join(["", *endings]))
    if failures:
        raise Failure("the rehearsal failed. Mend what it names before a real build.")
