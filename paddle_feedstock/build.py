"""Run one build, from preflight to the channel."""

import os
import shlex
import shutil
import subprocess
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from . import channel, conda_build, emulation, preflight, sources, tools
from .plan import STATE, Plan
from .report import Report
from .system import Command, Failure, emptied, explain, locked, say


def configure_ccache(plan: Plan) -> Path:
    """Return the log in which ccache will note each hit and miss."""
    events = plan.work / "ccache-events.log"
    events.write_text("")
    settings = {
        "cache_dir": Path(os.environ.get("CCACHE_DIR") or plan.output / STATE / "ccache").resolve(),
        "max_size": os.environ.get("CCACHE_MAXSIZE", "20G"),
        "stats_log": events,
        # Every run unpacks and installs anew, and another machine does so under another path.
        "base_dir": plan.work,
        "compiler_check": "%compiler% --version",
        "sloppiness": "include_file_mtime,include_file_ctime",
        "prefix_command": shutil.which("distcc") if os.environ.get("DISTCC_HOSTS") else None,
    }
    lines = [f"{key} = {value}\n" for key, value in settings.items() if value]
    (plan.work / "ccache.conf").write_text("".join(lines), encoding="utf-8")
    return events


def follow(command: Command, env: Mapping[str, str], lock: int, report: Report) -> None:
    """Run the build tool, with its output in the log and its progress on the screen."""
    report.log.parent.mkdir(parents=True, exist_ok=True)
    finished = threading.Event()
    with report.log.open("w", encoding="utf-8", buffering=1) as log:
        process = subprocess.Popen(
            command,
            env={**os.environ, **env},
            cwd=report.plan.work,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
            # The next run waits until the last compiler has ended.
            pass_fds=[lock],
        )
        # Its input closes however this process ends, so that even kill -9 stops the build.
        reaper = subprocess.Popen(
            ["sh", "-c", 'read -r _; kill -s KILL -- "-$0" 2> /dev/null', str(process.pid)],
            stdin=subprocess.PIPE,
            start_new_session=True,
        )

        def watch_memory() -> None:
            while not finished.wait(1):
                report.sample_memory(process.pid)

        threading.Thread(target=watch_memory, daemon=True).start()
        try:
            for line in process.stdout or ():
                log.write(line)
                report.read(line.rstrip())
            process.wait()
        finally:
            finished.set()
            reaper.communicate()
            process.wait()
    if process.returncode:
        raise Failure(report.diagnosis())


@contextmanager
def rattler_build(plan: Plan, *action: str) -> Iterator[Command]:
    with sources.mirror_config(plan) as mirrors:
        yield [
            *(tools.program("build", "rattler-build"), *action, *plan.recipe_arguments),
            *("--output-dir", plan.work, "--config-file", mirrors),
        ]


def execute(plan: Plan, command: Command, lock: int, report: Report) -> None:
    proxy_exceptions = ",".join(
        filter(None, [os.environ.get("NO_PROXY") or os.environ.get("no_proxy"), "127.0.0.1"])
    )
    env = {**plan.recipe_environment, **emulation.environment(plan)}
    env |= {"NO_PROXY": proxy_exceptions, "NO_COLOR": "1"}
    events = configure_ccache(plan)
    report.begin("environments")
    try:
        follow([*emulation.launcher(plan.platform), *command], env, lock, report)
    finally:
        report.cache_events.update(events.read_text(encoding="utf-8").splitlines())


def make_package(plan: Plan, lock: int, report: Report, *options: str) -> Path:
    """Build in the work folder, which the caller has locked, and return the package there."""
    with ExitStack() as stack:
        if plan.tool == "rattler-build":
            command = [
                *stack.enter_context(rattler_build(plan, "build")),
                "--no-build-id",
                *options,
            ]
            # The default level would take most of a repack's time.
            command += ["--package-format", "conda:3"] if plan.from_wheel else []
        else:
            command = list(conda_build.command(plan))
        execute(plan, command, lock, report)
    return next(plan.work.glob(f"{plan.platform}/paddlepaddle-*.conda"))


def work_lock(plan: Plan) -> Path:
    return plan.work.with_name(f"{plan.work.name}.lock")


def build(plan: Plan) -> None:
    report = Report(plan)
    try:
        preflight.check(plan)
        with locked(work_lock(plan)) as lock:
            # Whatever an interrupted run left here is not to be trusted.
            emptied(plan.work)
            say(f"Log: {report.log}")
            package = channel.publish(
                make_package(plan, lock, report, "--test", "native-and-emulated"), plan.output
            )
            shutil.rmtree(plan.work)
    except (Failure, OSError, KeyboardInterrupt) as error:
        with suppress(OSError, Failure):
            report.write(explain(error))
            say(f"Report: {report.file}")
        raise
    report.write()
    subdir = f"CONDA_SUBDIR={plan.platform} " if plan.is_cross else ""
    say(f"Report: {report.file}\nBuilt and tested {package}\nInstall it with:")
    say(f"{subdir}conda install -c {shlex.quote(plan.output.as_uri())} -c conda-forge paddlepaddle")


def debug(plan: Plan) -> None:
    preflight.check(plan)
    with locked(work_lock(plan)) as lock:
        emptied(plan.work)
        with rattler_build(plan, "debug", "setup") as command:
            execute(plan, command, lock, Report(plan))
    work = next(plan.work.glob("bld/*/work"))
    shell = [*emulation.launcher(plan.platform), str(tools.program("build", "rattler-build"))]
    say("The sources and environments are ready. Enter them with:")
    say(shlex.join([*shell, "debug", "shell", "--work-dir", str(work)]))


def clean(output: Path) -> None:
    """Remove work folders and the compiler cache. Packages, logs and downloads stay."""
    state = output / STATE
    with ExitStack() as stack:
        # The rehearsal has state of its own. A build takes the channel's lock last.
        locks = [*state.glob("*.lock"), *state.glob(f"*/{STATE}/*.lock")]
        for lock in sorted(locks, key=lambda path: (path.name == "channel.lock", path)):
            stack.enter_context(locked(lock))
        for folder in state.glob("*"):
            if folder.is_dir() and not folder.is_symlink():
                shutil.rmtree(folder)
    say(f"Removed the build state in {state}")
