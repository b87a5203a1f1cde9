"""--clean and --clean-kept. They remove only what the driver made, and list what goes."""

import shutil
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path

from paddle_recipe.platforms import BY_SUBDIR

from ..planning.plan import STATE
from ..toolbox.messages import say
from ..toolbox.storage import is_locked, locked
from . import channel, kept

ROUTES = ("", "-wheel", "-test")


def work_locks(state: Path, platforms: Collection[str], routes: Collection[str]) -> list[Path]:
    """A work folder is the driver's only if its lock lies beside it."""
    names = (f"{BY_SUBDIR[platform].config}{route}" for platform in platforms for route in routes)
    return sorted(lock for name in names if (lock := state / f"{name}.lock").is_file())


def state_folders(state: Path, platforms: Collection[str]) -> dict[Path, list[Path]]:
    """The platforms' folders, each with the locks of the runs that use it."""
    folders = {lock.with_suffix(""): [lock] for lock in work_locks(state, platforms, ROUTES)}
    compilers = work_locks(state, BY_SUBDIR, [""])
    if compilers and compilers == work_locks(state, platforms, [""]):
        folders[state / "ccache"] = compilers
    rehearsal = state / channel.REHEARSAL_MARK
    if "linux-riscv64" in platforms and (locks := work_locks(rehearsal / STATE, BY_SUBDIR, ROUTES)):
        folders[rehearsal] = locks
    return {path: locks for path, locks in folders.items() if not path.is_symlink()}


def clean(output: Path, platforms: Collection[str] = tuple(BY_SUBDIR)) -> None:
    """Remove work folders and the compiler cache. Packages, logs and kept files stay."""
    state, removed = output / STATE, 0
    folders = state_folders(state, platforms)
    for folder, locks in folders.items():
        with ExitStack() as stack:
            for lock in locks:
                stack.enter_context(locked(lock))
            if folder.is_dir():
                shutil.rmtree(folder)
                say(f"Removed {folder}")
                removed += 1
    if state / "ccache" not in folders and (state / "ccache").is_dir():
        say(f"Left {state / 'ccache'}: it may hold what other platforms have compiled.")
    if not removed:
        say(f"There is no build state for {', '.join(platforms)} in {state}")


def remove_all(
    output: Path, platforms: Collection[str] = tuple(BY_SUBDIR), python: str | None = None
) -> None:
    """Remove the kept wheels and packages, but for those that a running build may need."""
    files = {platform: kept.files(output, platform, python) for platform in platforms}
    if not any(files.values()):
        say(f"Nothing is kept for {', '.join(platforms)} in {output / kept.FOLDER}")
    # The list comes first, so a build that starts later has no file in it.
    for platform, found in files.items():
        is_building = any(map(is_locked, work_locks(output / STATE, [platform], ROUTES)))
        for file in found:
            if is_building or is_locked(file):
                say(f"Left {file}: a build for {platform} is running. Run this again after it.")
            else:
                megabytes = file.stat().st_size / 10**6
                kept.release(file, output)
                say(f"Removed {file} ({megabytes:.0f} MB)")
