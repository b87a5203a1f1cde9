"""The stand-in source tree: standin/, the wheel's real headers, and Debian's Eigen and glog."""

import json
import shutil
from pathlib import Path

from paddle_recipe import patching

from .. import RECIPE, official, sources
from ..plan import Plan
from ..system import run
from .toolchain import Toolchain

STAND_IN = Path(__file__).parent / "standin"


def assemble(tree: Path, plan: Plan, toolchain: Toolchain) -> Path:
    wheel = official.text_files()
    shutil.copytree(STAND_IN, tree, dirs_exist_ok=True)
    (tree / "gitmodules").rename(tree / ".gitmodules")
    shutil.copytree(wheel / "paddle/include/paddle", tree / "paddle", dirs_exist_ok=True)
    (tree / "paddle/jit").rename(tree / "paddle/fluid/jit")
    # CMake writes this header. The wheel's has oneDNN on, in its first switch.
    config = tree / "paddle/phi/config.h"
    config.write_text(config.read_text().replace("#if ON", "#if OFF", 1))
    for patch in RECIPE.glob("patches/01*.patch"):
        for name in patching.touched_files(patch):
            # A later patch may edit a file that an earlier one creates.
            if name.startswith("python/") and (wheel / patching.path_in_wheel(name)).exists():
                (tree / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(wheel / patching.path_in_wheel(name), tree / name)
    for headers, folder in {
        "eigen3": "eigen3",
        "glog": "glog/glog",
        "gflags": "gflags/gflags",
    }.items():
        shutil.copytree(toolchain.headers / headers, tree / "third_party" / folder)
    for pattern in plan.rendered["about"]["license_file"]:
        licence = tree / pattern.replace("*", "")
        licence.parent.mkdir(parents=True, exist_ok=True)
        licence.write_text("A stand-in for a licence text.\n")
    return tree


def split(tree: Path, plan: Plan, parts: Path) -> dict[str, Path]:
    """Move the tree into one folder for each of the recipe's sources, keyed by URL."""
    folders = {}
    for number, source in reversed(list(enumerate(plan.rendered["source"]))):
        folders[source["url"]] = (tree / source.get("target_directory", "")).rename(
            parts / f"part{number}"
        )
    return folders


def seed_source_cache(plan: Plan, toolchain: Toolchain) -> None:
    """Put the tree where rattler-build keeps unpacked sources, so the recipe's hashes can stay."""
    cache = plan.work / "src_cache"
    (cache / ".metadata").mkdir(parents=True)
    folders = split(assemble(cache / "tree", plan, toolchain), plan, cache)
    listed = sources.listed(plan)
    # Its key is Rust's default hash of the URL and the checksum: SipHash-1-3, as Python's is.
    script = "import sys\nfor text in sys.argv[1:]: print(f'{hash(bytes.fromhex(text)) % 2**64:x}')"
    texts = [f"{source.url}\xff{source.sha256}\xff".encode("latin-1").hex() for source in listed]
    keys = run([official.venv_python(), "-c", script, *texts], env={"PYTHONHASHSEED": "0"}).split()
    for source, key in zip(listed, keys, strict=True):
        entry = {
            "source_type": "url",
            "url": source.url,
            "checksum": source.sha256,
            "checksum_type": "sha256",
            **dict.fromkeys(("cache_path", "extracted_path"), folders[str(source.url)].name),
            **dict.fromkeys(("created", "last_accessed"), "2100-01-01T00:00:00Z"),
        }
        (cache / ".metadata" / f"{key}.json").write_text(json.dumps(entry))
