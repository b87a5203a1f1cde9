"""The official wheel: the reference for patches, results and speed."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

from paddle_recipe import patching

from ..toolbox.messages import Failure, say
from ..toolbox.processes import run
from ..toolbox.storage import cache, once, scratch_folder
from . import catalog, downloads, sources, tools, wheels


def newest() -> wheels.Wheel:
    """The x86-64 wheel for the newest Python."""
    return wheels.Table().current("linux-64")[-1]


def wheel(chosen: wheels.Wheel | None = None) -> Path:
    """Download one of the table's wheels."""
    source = catalog.for_wheel(chosen or newest())
    try:
        return downloads.fetch(source, cache() / "sources")
    except Failure as error:
        raise Failure(sources.describe(str(error), [source.name], sources.cure_of(error))) from None


def extract_text(archive: Path, folder: Path) -> None:
    """Everything that a patch or a compiler can read."""
    with zipfile.ZipFile(archive) as files:
        files.extractall(
            folder, [name for name in files.namelist() if ".so" not in Path(name).suffixes]
        )


def text_files() -> Path:
    return once("wheel-text", [catalog.for_wheel(newest())], lambda to: extract_text(wheel(), to))


def try_patches(
    patches: Sequence[Path], archive: Path, offsets: bool = False
) -> dict[str, str | None]:
    """Apply the patches in turn to a wheel's files. Map each name to its error, if any."""
    errors: dict[str, str | None] = dict.fromkeys(patch.name for patch in patches)
    program = tools.program("build", "patch")
    with scratch_folder() as scratch:
        extract_text(archive, scratch)
        for patch in patches:
            try:
                patching.apply_to_wheel(patch, scratch, program, offsets)
            except patching.PatchError as error:
                errors[patch.name] = str(error)
    return errors


def venv_python() -> Path:
    """A plain venv into which pip has installed the wheel."""

    def install(venv: Path) -> None:
        base = tools.environment("python", [f"python={newest().python}"])
        say("Installing the official wheel into a venv, once")
        run([base / "bin/python", "-m", "venv", venv])
        # Without -I, pip would take what is on PYTHONPATH for the venv's own.
        tools.pip("install", wheel(), python=[venv / "bin/python", "-I"])

    return once("official-venv", [catalog.for_wheel(newest())], install) / "bin/python"
