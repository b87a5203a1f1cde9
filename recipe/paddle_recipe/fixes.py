"""The patches that every route applies to the installed wheel, after any compile."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from . import RECIPE, patching


def common(recipe: Path = RECIPE) -> list[Path]:
    """Of the port's 00NN patches, only 0006 helps without compiling Paddle again."""
    return [*recipe.glob("patches/0006-*.patch"), *sorted(recipe.glob("patches/01*.patch"))]


def apply(
    patches: Sequence[Path], site: Path, program: str | Path = "patch", offsets: bool = False
) -> Iterator[str]:
    """Apply the patches in turn, and yield a line about each."""
    for patch in patches:
        # A wheel from the source route was compiled with the port's patches.
        if patch.name.startswith("00") and patching.is_applied(patch, site, program):
            yield f"{patch.name} is in the wheel already"
        else:
            patching.apply_to_wheel(patch, site, program, offsets)
            yield f"{patch.name} applied"


def try_on_sources(tree: Path) -> Iterator[str]:
    """Yield what would go wrong after the compile. The source tree is left as it is."""
    patches = common()
    with tempfile.TemporaryDirectory(dir=tree) as scratch:
        for name in {name for patch in patches for name in patching.touched_files(patch)}:
            copy = Path(scratch, patching.path_in_wheel(name))
            copy.parent.mkdir(parents=True, exist_ok=True)
            if (tree / name).exists():
                shutil.copyfile(tree / name, copy)
        try:
            list(apply(patches, Path(scratch), offsets=True))
        except patching.PatchError as error:
            yield f"{error}. Refresh the patch."
