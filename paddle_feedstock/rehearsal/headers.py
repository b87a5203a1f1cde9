"""Compile the wheel's real headers, as the recipe patched them, with the recipe's own flags."""

from fnmatch import fnmatch
from pathlib import Path

from paddle_recipe import patching

from .. import RECIPE
from ..fetching import official_wheel
from ..toolbox.messages import Failure
from ..toolbox.processes import on_all_cores
from ..toolbox.storage import emptied
from .recipe_run import StandInBuild
from .toolchain import Toolchain

GROUPS = 8
BASE = ("paddle/common/", "paddle/utils/", "paddle/phi/common/")
# Some kernel headers call phi::Copy, and leave it to their .cc files to include this first.
PRELUDE = "paddle/phi/core/tensor_utils.h"
ENTRY_POINTS = ("paddle/extension.h", "paddle/phi/extension.h")


def patterns(section: str) -> list[str]:
    text = Path(__file__).with_name("header-exceptions.txt").read_text()
    return text.split(f"[{section}]")[1].split("\n\n")[0].split()


def matching(headers: list[str], section: str) -> list[str]:
    wanted = patterns(section)
    return [header for header in headers if any(fnmatch(header, glob) for glob in wanted)]


def every_header(built: StandInBuild) -> list[str]:
    return sorted(
        str(path.relative_to(built.source)) for path in built.source.glob("paddle/**/*.h")
    )


def cpu_headers(built: StandInBuild) -> list[str]:
    headers = every_header(built)
    return sorted(
        set(headers) - {*matching(headers, "other builds"), *matching(headers, "excluded")}
    )


def third_parties(toolchain: Toolchain) -> list[str]:
    """The headers that Paddle vendors and the stand-in tree does not."""
    folders = (toolchain.headers, official_wheel.text_files() / "paddle/include/third_party")
    return [f"-idirafter{folder}" for folder in folders]


def compile_units(built: StandInBuild, name: str, units: list[list[str]], flags: list[str]) -> None:
    folder = emptied(built.plan.work / name)

    def first_error(number: int) -> str:
        source = folder / f"{number}.cc"
        source.write_text("".join(f'#include "{header}"\n' for header in units[number]))
        try:
            built.compile(*flags, "-fsyntax-only", "-fmax-errors=1", source)
        except Failure as error:
            lines = str(error).replace(f"{built.source}/", "").splitlines()
            return next((line for line in lines if "error" in line), lines[-1])
        return ""

    if errors := sorted(set(on_all_cores(first_error, range(len(units)))) - {""}):
        raise Failure("\n".join(errors))


def check_all(built: StandInBuild, toolchain: Toolchain) -> str:
    headers = cpu_headers(built)
    alone = matching(headers, "alone")
    rest = [header for header in headers if header not in alone]
    size = -(-len(rest) // GROUPS)
    groups = [[PRELUDE, *rest[start : start + size]] for start in range(0, len(rest), size)]
    units = [*groups, *([header] for header in alone)]
    compile_units(built, "headers", units, [*built.flags, *third_parties(toolchain)])
    return f"{len(headers):,} headers"


def check_alone(built: StandInBuild, toolchain: Toolchain) -> str:
    """Compile each header as a custom op would. In a group, a missing include goes unnoticed."""
    patched = {name for p in RECIPE.glob("patches/0006-*") for name in patching.touched_files(p)}
    base = [header for header in cpu_headers(built) if header.startswith(BASE)]
    units = [[header] for header in sorted({*base, *patched, *ENTRY_POINTS})]
    compile_units(built, "base-headers", units, [*built.custom_op_flags, *third_parties(toolchain)])
    return f"{len(units)} headers, without Paddle's macros"
