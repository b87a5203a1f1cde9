"""Find everything that would stop a build, before it starts."""

import os
import re
import shutil
from collections.abc import Callable, Sequence

from paddle_recipe.memory import GIB, usable_memory

from .. import KERNELS
from ..fetching import credentials, sources, tools
from ..toolbox.messages import Failure, say
from ..toolbox.processes import in_parallel
from ..toolbox.storage import can_write_in, forbids_programs, nearest_existing
from . import emulation
from .plan import Plan
from .solving import check_packages

Check = Callable[[Plan], list[str]]

# GiB of disk and of memory. The source figures are estimates: Paddle is known to build in 15.
SOURCE_NEEDS = (25, 6)
WHEEL_NEEDS = (6, 2)
# conda can relocate a package only into a prefix of at most 255 bytes, and the build tools make
# their prefixes well below the work folder.
LONGEST_WORK_PATH = 180


def check_sources(plan: Plan) -> list[str]:
    if not (KERNELS / "CMakeLists.txt").is_file():
        return [f"{KERNELS} is missing, and every package needs its fixes.\nCheck it out again."]
    # A wheel that the user brought has been read already.
    wanted = [] if plan.own_wheel else plan.downloads
    return sources.collect(wanted, plan.source_folder, plan.sources, plan.is_offline)


def check_emulation(plan: Plan) -> list[str]:
    try:
        emulation.launcher(plan.platform)
    except Failure as error:
        return [str(error)]
    return []


def check_path(plan: Plan) -> list[str]:
    path = str(plan.work)
    if (excess := len(os.fsencode(path)) - LONGEST_WORK_PATH) > 0:
        return [f"The path {path} is {excess} bytes too long.\nChoose a shorter --output-dir."]
    # Activation scripts and compiler flags hold the path unquoted. In a source build, so do ar's
    # scripts and setup.py's regular expressions.
    special = r"[^A-Za-z0-9_./-]|third_party" if plan.compiles_paddle else r"""[\s$`"'\\:;,#?%]"""
    unsafe = re.findall(special, path)
    # conda cuts these out of a channel's URL, wherever they stand.
    unsafe += re.findall(f"/noarch|/{plan.platform}", path)
    if unsafe:
        found = ", ".join(map(repr, sorted(set(unsafe))))
        return [f"The build cannot take {found} in its path, {path}\nChoose another --output-dir."]
    return []


def check_resources(plan: Plan) -> list[str]:
    disk, memory = SOURCE_NEEDS if plan.compiles_paddle else WHEEL_NEEDS
    # Any of these can be a link to another disk, or a mount point.
    written = (plan.work, *(plan.output / name for name in ("kept", "logs", plan.platform)))
    if closed := sorted({nearest_existing(path) for path in written if not can_write_in(path)}):
        cure = "Mend that, or choose another --output-dir."
        return [f"{path} is not a folder that you can write to.\n{cure}" for path in closed]
    nearest = nearest_existing(plan.work.parent)
    if forbids_programs(nearest):
        return [f"{nearest} is mounted noexec, so no build can run.\nChoose another --output-dir."]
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


def check_system_tools(plan: Plan) -> list[str]:
    """conda-forge is not known to have these for riscv64."""
    if not (plan.compiles_paddle and tools.ON_RISCV64):
        return []
    return [
        f"A build on riscv64 takes {name} from the system, which has none.\n"
        f"Run `sudo apt-get install {name}`{', or pass --no-ccache' * (name == 'ccache')}."
        for name in ("make", "sed", *["ccache"] * plan.ccache)
        if not shutil.which(name)
    ]


def check_tokens(plan: Plan) -> list[str]:
    if plan.tool != "rattler-build" and any(map(credentials.has_token, plan.channels)):
        return [
            f"{plan.tool} would write the channel's token into the package.\n"
            "Drop --tool, or give the mirror's address a user:password@ instead."
        ]
    return []


FOR_TESTS = (check_emulation, check_path, check_resources)
FOR_COMPILES = (check_distcc, check_system_tools)
FOR_BUILDS = (check_sources, check_packages, check_tokens, *FOR_TESTS, *FOR_COMPILES)


def require(plan: Plan, checks: Sequence[Check]) -> None:
    problems = [problem for found in in_parallel(lambda c: c(plan), checks) for problem in found]
    if problems:
        items = "\n".join("\n- " + problem.replace("\n", "\n  ") for problem in problems)
        raise Failure(f"preflight found what would stop this build:\n{items}")


def check(plan: Plan) -> None:
    try:
        build_string = plan.rendered["build"]["string"]
    except tools.NotInstalled as error:
        # Sources and packages are known only from the rendered recipe, but the rest can be told.
        missing_tool = [str(error)]
        require(plan, [lambda _: missing_tool, *FOR_TESTS, *FOR_COMPILES])
        raise
    say(f"Preflight: {plan.platform}, Python {plan.python_version}, {build_string}")
    if plan.from_wheel:
        for name, reason in plan.table.omitted(plan.wheel.release).items():
            say(f"Paddle {plan.wheel.release} does not get {name}: {reason}")
    require(plan, FOR_BUILDS)
    say("Preflight passed")
