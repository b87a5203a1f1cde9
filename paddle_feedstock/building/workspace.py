"""The work folders: one for each platform and route, which no two runs share."""

import codecs
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from .. import KERNELS
from ..fetching import commits
from ..planning.plan import Plan
from ..toolbox.messages import Failure, UsageError
from ..toolbox.storage import emptied, locked
from . import channel


def work_lock(plan: Plan) -> Path:
    return plan.work.with_name(f"{plan.work.name}.lock")


def refuse_inputs_inside(plan: Plan, *inputs: Path | None) -> None:
    for path in filter(None, inputs):
        if path.resolve().is_relative_to(plan.work.resolve()):
            raise UsageError(
                f"{path} lies in the work folder, which this run would empty first. "
                f"Move it out of {plan.work}, and name it there."
            )


@contextmanager
def claimed(plan: Plan) -> Iterator[int]:
    """Lock the work folder and empty it, since an interrupted run may have left anything there."""
    if any(plan.work.glob("*")) and not work_lock(plan).exists():
        raise Failure(
            f"{plan.work} would be emptied, but no build made it: {work_lock(plan).name} is not "
            "beside it. Move it away, or choose another --output-dir."
        )
    channel.create(plan.output)
    with locked(work_lock(plan)) as lock:
        emptied(plan.work)
        yield lock


def copy_as_unix_text(source: str, target: str) -> None:
    """bash cannot read a script that git or an editor gave CRLF or a byte order mark."""
    content = Path(source).read_bytes().removeprefix(codecs.BOM_UTF8)
    Path(target).write_bytes(content.replace(b"\r\n", b"\n"))
    Path(target).chmod(0o644)


def stage(plan: Plan) -> Plan:
    """Copy the build's inputs into the work folder, and return the plan that uses the copies."""
    # The package carries its recipe, and bytecode would hold the checkout's path.
    ignore = shutil.ignore_patterns("__pycache__", ".*", "build")
    copy = partial(shutil.copytree, ignore=ignore, copy_function=copy_as_unix_text)
    recipe = copy(plan.recipe_folder, plan.work / "recipe-copy")
    copy(KERNELS, plan.work / KERNELS.name)
    if plan.own_wheel and plan.own_wheel.path:
        folder = emptied(plan.source_folder / "wheels")
        shutil.copyfile(plan.own_wheel.path, folder / plan.own_wheel.file_name)
    recipe_file = recipe / plan.recipe_file.name
    commits.substitute(plan.downloads, plan.source_folder, recipe_file, plan.work / "commits")
    return replace(plan, recipe_folder=recipe)
