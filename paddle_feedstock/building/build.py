"""Take one build from preflight to the channel."""

import shlex
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from .. import COMMAND
from ..fetching import credentials, mirrors, tools
from ..planning import emulation, preflight
from ..planning.plan import Plan
from ..toolbox.messages import Failure, Interrupted, UsageError, explain, is_expected, say
from ..toolbox.storage import in_use
from . import channel, early_test, inspection, kept, workspace
from .report import Report
from .runner import execute, make_package, rattler_build, test_package


@contextmanager
def reporting(report: Report) -> Iterator[None]:
    """Write the report when the block ends. After a failure, also name the files that were kept."""
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        if not is_expected(error):
            raise
        message = "\n\n".join([explain(error), *kept.recovery_commands(report.plan, report.kept)])
        with suppress(OSError, Failure):
            report.write(message)
            say(f"Report: {report.file}")
        if isinstance(error, UsageError):
            raise
        raise (Interrupted if isinstance(error, KeyboardInterrupt) else Failure)(message) from None
    report.write()
    say(f"Report: {report.file}")


@contextmanager
def protecting_inputs(plan: Plan, package: Path | None = None) -> Iterator[None]:
    """Neither this run nor a --clean-kept beside it may delete the files that the user named."""
    file = package or (plan.own_wheel.path if plan.own_wheel else None)
    workspace.refuse_inputs_inside(plan, file, plan.source_folder if plan.is_offline else None)
    with ExitStack() as stack:
        if file and kept.is_kept(file, plan.output):
            stack.enter_context(in_use(file))
        yield


def audit(package: Path, report: Report) -> None:
    """Only the finished package knows its dependencies, so the install step cannot check them."""
    findings = inspection.findings(package, report.plan.work / "unpacked")
    if errors := [f"  {finding.file}: {finding.message}" for finding in findings if finding.fatal]:
        cure = f"Correct the run requirements in {report.plan.recipe_file.name}."
        raise Failure("\n".join([f"{package.name} failed the audit:", *errors, cure]))
    report.note("audit: the declared dependencies cover every library")


def publish(package: Path, plan: Plan) -> tuple[Path, bool]:
    """Return the package's place in the channel, and whether another had that name."""
    replaces = (plan.output / plan.platform / package.name).exists()
    published = channel.publish(package, plan.output)
    shutil.rmtree(plan.work)
    return published, replaces


def show_how_to_install(plan: Plan, replaces: bool) -> None:
    subdir = f"CONDA_SUBDIR={plan.platform} " if plan.is_cross else ""
    channels = ["-c", plan.output.as_uri(), "-c", mirrors.address("conda-forge")]
    if replaces:
        # --force-reinstall would only link conda's cached copy of the old file again.
        say(
            "It replaces a package of the same name. In an environment that has the old one, first:"
        )
        say("conda remove --force paddlepaddle")
    if channels[-1] in credentials.guarded:
        say("The mirror's password or token is left out below. Add it, unless conda has it.")
    say(f"Install it with:\n{subdir}conda install {shlex.join(channels)} paddlepaddle")


def build(plan: Plan) -> None:
    report = Report(plan)
    with protecting_inputs(plan), reporting(report):
        preflight.check(plan)
        with workspace.claimed(plan) as lock:
            say(f"Log: {report.log}")
            early_test.run(plan, lock, report)
            try:
                package = make_package(plan, lock, report, "--test", "skip")
            finally:
                untested = kept.keep_package(plan.work, report.kept)
            audit(package, report)
            # conda-build and boa have run the tests themselves.
            if plan.tool == "rattler-build":
                test_package(plan, package, lock, report)
            package, replaces = publish(package, plan)
            kept.release(untested, plan.output)
    say(f"Built and tested {package}")
    for wheel in report.kept.glob("*.whl"):
        say(f"The compiled wheel is kept: {wheel}")
    if not package.name.split("-")[2].startswith("repack"):
        say(f"Check it against upstream's examples: {COMMAND} verify {shlex.quote(str(package))}")
    show_how_to_install(plan, replaces)


def retest(package: Path, output: Path) -> None:
    """Test a finished package again, and add it to the channel if it passes."""
    plan = kept.plan_for(package, output)
    report = Report(plan, retested=package)
    with protecting_inputs(plan, package), reporting(report):
        preflight.require(plan, preflight.FOR_TESTS)
        with workspace.claimed(plan) as lock:
            say(f"Log: {report.log}")
            copy = plan.work / plan.platform / channel.file_name(package)
            copy.parent.mkdir()
            shutil.copyfile(package, copy)
            audit(copy, report)
            test_package(plan, copy, lock, report)
            published, replaces = publish(copy, plan)
            kept.release(package, output)
    say(f"Tested {published}")
    show_how_to_install(plan, replaces)


def debug(plan: Plan) -> None:
    with protecting_inputs(plan):
        preflight.check(plan)
        with workspace.claimed(plan) as lock:
            plan = workspace.stage(plan)
            with rattler_build(plan, "debug", "setup") as command:
                execute(plan, command, lock, Report(plan))
    work = next(plan.work.glob("bld/*/work"))
    shell = [*emulation.launcher(plan.platform), str(tools.program("build", "rattler-build"))]
    say("The sources and environments are ready. Enter them with:")
    say(shlex.join([*shell, "debug", "shell", "--work-dir", str(work)]))
