"""rattler-build runs the recipe on the stand-in sources, and the package is then used."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from paddle_recipe import cmake_api, elf, kernels, platforms

from .. import FEEDSTOCK
from ..building import channel, early_test, runner, workspace
from ..building.report import Report
from ..fetching import tools
from ..planning import configs, emulation, preflight
from ..planning.plan import STATE, Plan
from ..toolbox.messages import Failure
from ..toolbox.processes import Command, run
from ..toolbox.storage import emptied
from . import packages, tree
from .toolchain import Toolchain

PROGRAMS = Path(__file__).parent / "programs"
REPLAY = Path(FEEDSTOCK, "kernels/tests/replay")


@dataclass(frozen=True)
class StandInBuild:
    plan: Plan

    @property
    def source(self) -> Path:
        """The tree as the recipe patched and configured it."""
        return self.plan.work / "bld/rattler-build_paddlepaddle/work"

    @property
    def prefix(self) -> Path:
        return next(self.source.parent.glob("host_env*"))

    @property
    def compiler(self) -> Path:
        machine = platforms.BY_SUBDIR[self.plan.platform].machine
        return next(self.source.parent.glob(f"build_env/bin/{machine}-conda-linux-gnu-g++"))

    @cached_property
    def project(self) -> cmake_api.Project:
        return cmake_api.read(self.source / "build")

    @property
    def flags(self) -> list[str]:
        """What the recipe's CMake modules give Paddle's kernels."""
        return self.project.core.arguments

    @property
    def custom_op_flags(self) -> list[str]:
        """What a user of the installed headers has: none of Paddle's macros, and no -include."""
        folders = [flag for flag in self.flags if flag.startswith(("-I", "-isystem/"))]
        return ["-std=c++17", "-w", *folders, f"-isystem{self.prefix / 'include'}"]

    def compile(self, *arguments: str | Path) -> str:
        return run([self.compiler, *arguments], cwd=self.source)


def make_plan(
    config: str, output: Path, toolchain: Toolchain, scalar: bool = False, sleef: bool = False
) -> Plan:
    found = configs.find(config)
    # The mark leads the build string, so that nobody takes the package for Paddle.
    math = Plan(found, output, scalar=scalar, sleef=sleef).variant["paddle_math"]
    overrides = {"paddle_math": f"{channel.REHEARSAL_MARK}_{math}"}
    if config != "linux_64":
        stand_ins = packages.stand_in_channel(toolchain, found.platform)
        overrides["channel_sources"] = f"{stand_ins},conda-forge"
    if config == "linux_riscv64":
        overrides["c_stdlib_version"] = toolchain.glibc
    tarballs = tree.tarballs(toolchain)
    return Plan(
        found,
        output / STATE / channel.REHEARSAL_MARK,
        scalar=scalar,
        sleef=sleef,
        work_suffix="-scalar" if scalar else "-sleef" if sleef else "",
        sources=str(tarballs),
        overrides=overrides,
        recipe_folder=tree.recipe_for(tarballs),
    )


@contextmanager
def run_recipe(plan: Plan, toolchain: Toolchain, early: bool = False) -> Iterator[StandInBuild]:
    """No other run touches the work folder until the block ends."""
    if problems := preflight.check_path(plan) + preflight.check_emulation(plan):
        raise Failure("\n".join(problems))
    report = Report(plan)
    with workspace.claimed(plan) as lock:
        # The package's tests need Paddle, so use_package takes their place.
        options = ("--test=skip", "--keep-build")
        try:
            if early:
                early_test.run(plan, lock, report)
            runner.make_package(plan, lock, report, *options)
        except Failure as error:
            raise Failure(f"{error}\nLog: {report.log}") from None
        finally:
            # The stand-in's wheel is not worth keeping.
            shutil.rmtree(report.kept, ignore_errors=True)
        yield StandInBuild(plan)


def install(built: StandInBuild) -> Path:
    """Return the Python of a new environment with the package."""
    plan = built.plan
    channels = [plan.work.as_uri(), *plan.channels]
    glibc = plan.variant["c_stdlib_version"] if plan.is_cross else None
    prefix = emptied(plan.work / "installed")
    tools.create_environment(prefix, ["paddlepaddle"], channels, plan.platform, glibc)
    return prefix / "bin/python"


def use_package(built: StandInBuild, toolchain: Toolchain) -> str:
    command: Command = [
        *emulation.launcher(built.plan.platform),
        install(built),
        PROGRAMS / "use_stand_in.py",
    ]
    env = {**emulation.environment(built.plan), "OPENBLAS_CORETYPE": "", "PYTHONPATH": ""}
    return run(command, env=env).strip()


def check_sleef(built: StandInBuild, toolchain: Toolchain) -> str:
    """The macro, the link and the package's requirement come together or not at all."""
    (package,) = built.plan.work.glob("linux-*/*.conda")
    library = built.source / "build/paddle/libphi_core.so"
    signs = {
        "the macro": "-DPADDLE_WITH_SLEEF" in built.flags,
        "the link": "libsleef.so.3" in elf.read(library, symbols=False).needed,
        "the requirement": any("sleef" in spec for spec in channel.identity(package).depends),
    }
    if wrong := [sign for sign, present in signs.items() if present != built.plan.sleef]:
        raise Failure(f"{', '.join(wrong)}: {'absent' if built.plan.sleef else 'not asked for'}")
    return "compiled in, linked and required" if built.plan.sleef else "not used, and not required"


def check_library(built: StandInBuild, toolchain: Toolchain) -> str:
    """Every package has the library, and starts it. use_package has installed the package."""
    site = next(built.plan.work.glob("installed/lib/python3.??/site-packages"))
    for name in (f"{kernels.PACKAGE}/{kernels.LIBRARY}", kernels.STARTER):
        if not (site / name).is_file():
            raise Failure(f"{name} is absent")
    # The linker records each extension that any of the library's files was compiled for.
    library = site / kernels.PACKAGE / kernels.LIBRARY
    has_vectors = "_v1p0" in run([*toolchain.command("readelf"), "--arch-specific", library])
    if has_vectors == built.plan.scalar:
        raise Failure(f"its vector code is {'not asked for' if has_vectors else 'absent'}")
    return f"packaged, {'with' if has_vectors else 'without'} vector code"
