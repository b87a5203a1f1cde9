"""Run the build tool, with its output in the log and its progress on the screen."""

import os
import shutil
import subprocess
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..fetching import credentials, package_caches, serving, tools
from ..planning import emulation
from ..planning.plan import STATE, Plan
from ..toolbox.messages import Failure
from ..toolbox.processes import Command
from ..toolbox.urls import redacted
from . import conda_build, workspace
from .report import Report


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


def run_logged(command: Command, env: Mapping[str, str], lock: int, report: Report) -> None:
    report.log.parent.mkdir(parents=True, exist_ok=True)
    finished = threading.Event()
    with report.log.open("a", encoding="utf-8", buffering=1) as log:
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
            # The package's files must be readable by whoever installs it.
            umask=0o022,
            # The next run waits until the last compiler has ended.
            pass_fds=[lock],
        )
        # This shell stops the build when its input closes, which happens even after kill -9.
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
            for line in map(redacted, process.stdout or ()):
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
    with serving.mirror_config(plan.downloads, plan.source_folder) as mirrors:
        yield [
            *(tools.program("build", "rattler-build"), *action, *plan.recipe_arguments),
            *("--output-dir", plan.work, "--config-file", mirrors),
        ]


def run_in_work_folder(plan: Plan, command: Command, lock: int, report: Report) -> None:
    exceptions = os.environ.get("NO_PROXY") or os.environ.get("no_proxy")
    scratch = plan.work / "tmp"
    scratch.mkdir(exist_ok=True)
    env = {
        **plan.recipe_environment,
        **emulation.environment(plan),
        # The sources come from a server on loopback.
        "NO_PROXY": ",".join(filter(None, [exceptions, "127.0.0.1"])),
        "NO_COLOR": "1",
        "TMPDIR": str(scratch),
        "PADDLE_KEEP_WHEEL": str(report.kept),
    }
    emulator = emulation.choose(plan.platform)
    report.emulator = emulator.description
    with package_caches.claimed() as packages:
        env |= package_caches.variables(packages)
        run_logged([*emulator.launcher, *command], env, lock, report)


def execute(plan: Plan, command: Command, lock: int, report: Report) -> None:
    events = configure_ccache(plan)
    report.begin("environments")
    try:
        run_in_work_folder(plan, command, lock, report)
    finally:
        report.cache_events.update(events.read_text(encoding="utf-8").splitlines())


def make_package(plan: Plan, lock: int, report: Report, *options: str) -> Path:
    """Build in the work folder, which the caller has locked, and return the package there."""
    plan = workspace.stage(plan)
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


def test_package(plan: Plan, package: Path, lock: int, report: Report) -> None:
    """Run the tests that the package carries, in new environments."""
    report.begin("test")
    command: Command = [
        *(tools.program("build", "rattler-build"), "test", "--package-file", package),
        *(*plan.tool_arguments, *credentials.for_rattler_build()),
        *("--output-dir", plan.work),
    ]
    run_in_work_folder(plan, command, lock, report)
