"""The stand-in sources: ordinary tarballs, and a copy of the recipe that has their hashes."""

import re
import shutil
import tarfile
import tempfile
import zipfile
from pathlib import Path

from paddle_recipe import elf, patching

from .. import RECIPE
from ..fetching import official_wheel
from ..planning import configs
from ..planning.plan import Plan
from ..toolbox.storage import cache, once, sha256
from .toolchain import Toolchain

STAND_IN = Path(__file__).parent / "standin"
PADDLE_SYMBOL = re.compile(r"_Z(T[VIS])?NK?(3phi|6common|6paddle)")


def fingerprint(folder: Path) -> list[tuple[str, str]]:
    files = (p for p in folder.rglob("*") if p.is_file() and "__pycache__" not in p.parts)
    return sorted((str(path.relative_to(folder)), sha256(path)) for path in files)


def patched_python_files() -> list[str]:
    """The recipe patches these, so the stand-in's sources must hold them."""
    names = {name for patch in RECIPE.glob("patches/01*") for name in patching.touched_files(patch)}
    names.add("python/paddle/__init__.py")
    return sorted(name for name in names if name.startswith("python/"))


def write_exports(source: Path) -> None:
    """Define each name that Paddle's libraries export, for the kernel library to link against."""
    names: set[str] = set()
    with (
        zipfile.ZipFile(official_wheel.wheel()) as wheel,
        tempfile.TemporaryDirectory(dir=cache()) as scratch,
    ):
        for library in ("paddle/libs/libphi_core.so", "paddle/libs/libcommon.so"):
            names |= elf.read(Path(wheel.extract(library, scratch))).defined
    labels = (name for name in sorted(names) if PADDLE_SYMBOL.match(name))
    source.write_text("".join(f'asm(".globl {name}; {name}: nop");\n' for name in labels))


def assemble(tree: Path, plan: Plan, toolchain: Toolchain) -> Path:
    """Join standin/, the official wheel's real headers, and Debian's Eigen, glog and gflags."""
    wheel = official_wheel.text_files()
    shutil.copytree(STAND_IN, tree, dirs_exist_ok=True)
    (tree / "gitmodules").rename(tree / ".gitmodules")
    shutil.copytree(wheel / "paddle/include/paddle", tree / "paddle", dirs_exist_ok=True)
    (tree / "paddle/jit").rename(tree / "paddle/fluid/jit")
    # CMake writes this header. The wheel's has oneDNN on, in its first switch.
    config = tree / "paddle/phi/config.h"
    config.write_text(config.read_text().replace("#if ON", "#if OFF", 1))
    write_exports(tree / "paddle/stand_in/exports.c")
    for name in patched_python_files():
        # A file that the wheel lacks is one that a patch creates.
        if (original := wheel / patching.path_in_wheel(name)).exists():
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(original, tree / name)
    for headers, folder in {
        "eigen3": "eigen3",
        "glog": "glog/glog",
        "gflags": "gflags/gflags",
    }.items():
        shutil.copytree(toolchain.headers / headers, tree / "third_party" / folder)
    for pattern in plan.rendered["about"]["license_file"]:
        if pattern.startswith("added-licenses/"):
            continue
        licence = tree / pattern.replace("*", "")
        licence.parent.mkdir(parents=True, exist_ok=True)
        licence.write_text("A stand-in for a licence text.\n")
    return tree


def real_plan() -> Plan:
    return Plan(configs.find("linux_riscv64"), cache())


def tarballs(toolchain: Toolchain) -> Path:
    """Return a folder like the one that `fetch` makes, with a tarball for each source."""
    plan = real_plan()
    listed = list(zip(plan.downloads, plan.downloaded_entries, strict=True))

    def pack(folder: Path) -> None:
        tree = assemble(folder / "tree", plan, toolchain)
        # The first source is the whole tree, so the third parties are taken out before it.
        for source, entry in reversed(listed):
            part = tree / entry.get("target_directory", "")
            (folder / source.name).parent.mkdir(parents=True, exist_ok=True)
            with tarfile.open(folder / source.name, "w:gz", compresslevel=1) as archive:
                archive.add(part, "top")
            shutil.rmtree(part)

    inputs = (
        *(fingerprint(STAND_IN), sha256(Path(__file__)), patched_python_files()),
        *(plan.downloads, plan.rendered["about"], official_wheel.text_files(), toolchain),
    )
    return once("stand-in-sources", inputs, pack)


def replace_hashes(recipe: Path, stand_ins: Path) -> None:
    file = recipe / "recipe.yaml"
    text = file.read_text(encoding="utf-8")
    for source in real_plan().downloads:
        text = text.replace(source.sha256, sha256(stand_ins / source.name))
    file.write_text(text, encoding="utf-8")


def recipe_for(stand_ins: Path) -> Path:
    """Return a copy of recipe/ that differs only in the hashes of its sources."""

    def copy(folder: Path) -> None:
        shutil.copytree(RECIPE, folder / "recipe", ignore=shutil.ignore_patterns("__pycache__"))
        replace_hashes(folder / "recipe", stand_ins)

    return once("stand-in-recipe", (fingerprint(RECIPE), stand_ins), copy) / "recipe"
