"""rattler-build runs the unchanged recipe on the stand-in tree; the result is installed and used."""

from dataclasses import dataclass
from pathlib import Path

import cmake_api

from .. import build, channel, configs, emulation, inspection, preflight, tools
from ..plan import STATE, Plan
from ..report import Report
from ..system import Failure, emptied, locked, run
from . import packages, tree
from .toolchain import Toolchain

PROGRAMS = Path(__file__).parent / "programs"


@dataclass(frozen=True)
class StandInBuild:
    plan: Plan
    package: Path

    @property
    def source(self) -> Path:
        """The tree as the recipe patched and configured it."""
        return self.plan.work / "bld/rattler-build_paddlepaddle/work"

    @property
    def flags(self) -> list[str]:
        return cmake_api.read(self.source / "build").core.arguments


def make_plan(config: str, output: Path, toolchain: Toolchain, scalar: bool = False) -> Plan:
    overrides = {}
    if config == "linux_riscv64":
        channels = f"{packages.stand_in_channel(toolchain)},conda-forge"
        overrides = {"channel_sources": channels, "c_stdlib_version": toolchain.glibc}
    folder = output / STATE / channel.REHEARSAL_MARK
    # An empty sources folder, so that nothing is ever downloaded.
    return Plan(
        configs.find(config),
        folder,
        scalar=scalar,
        sources=str(folder / "none"),
        overrides=overrides,
    )


def run_recipe(plan: Plan, toolchain: Toolchain) -> StandInBuild:
    if problems := preflight.check_path(plan) + preflight.check_emulation(plan):
        raise Failure("\n".join(problems))
    report = Report(plan)
    with locked(build.work_lock(plan)) as lock:
        emptied(plan.work)
        tree.seed_source_cache(plan, toolchain)
        # The package tests need Paddle. use_package takes their place.
        options = (
            "--test",
            "skip",
            "--keep-build",
            "--build-string-prefix",
            channel.REHEARSAL_MARK,
        )
        try:
            package = build.make_package(plan, lock, report, *options)
        except Failure as error:
            raise Failure(f"{error}\nLog: {report.log}") from None
    inspection.audit_archive(package)
    return StandInBuild(plan, package)


def use_package(built: StandInBuild) -> str:
    plan = built.plan
    channels = [plan.work.as_uri(), *plan.channels]
    glibc = plan.variant["c_stdlib_version"] if plan.is_cross else None
    prefix = emptied(plan.work / "installed")
    tools.create_environment(prefix, ["paddlepaddle"], channels, plan.platform, glibc)
    command = [
        *emulation.launcher(plan.platform),
        prefix / "bin/python",
        PROGRAMS / "use_stand_in.py",
    ]
    env = {**emulation.environment(plan), "OPENBLAS_CORETYPE": "", "PYTHONPATH": ""}
    return run(command, env=env).strip()
