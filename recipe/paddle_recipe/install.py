"""Install a Paddle wheel into the host prefix and audit it: install WHEEL [PATCH|MODULE...]

Every route ends here. The source route names no patch, since its sources had them all.
"""

import argparse
import base64
import compileall
import csv
import hashlib
import os
import py_compile
import re
import shutil
import subprocess
import sys
from pathlib import Path

from installer import install
from installer.destinations import SchemeDictionaryDestination
from installer.sources import WheelFile

from . import RECIPE, audit, cxx_runtime, elf, grafts, interpreter, kernels, patching, platforms

RUNTIME = RECIPE / "runtime"
PACKAGES = ("paddle", kernels.PACKAGE)
ADDED_LICENSES = Path("added-licenses")


def unpack(wheel: Path, site: Path) -> Path:
    # The recipe declares fleetrun. The other script, `paddle`, reports to a remote host.
    discarded = dict.fromkeys(("scripts", "headers", "data"), str(Path("not-installed").resolve()))
    destination = SchemeDictionaryDestination(
        {"purelib": str(site), "platlib": str(site), **discarded},
        interpreter=sys.executable,
        script_kind="posix",
        overwrite_existing=True,
    )
    with WheelFile.open(wheel) as source:
        install(source, destination, {"INSTALLER": b"conda\n"})
        return site / source.dist_info_dir


def add_runtime(site: Path, extra_modules: list[Path]) -> None:
    """Install the code that the patches call."""
    package = site / "paddle/_conda"
    package.mkdir(exist_ok=True)
    for module in (*RUNTIME.glob("*.py"), *extra_modules):
        shutil.copyfile(module, package / module.name)


def announce_pyinstaller_hook(dist_info: Path) -> None:
    """PyInstaller cannot see the libraries that Paddle loads by name unless a hook lists them."""
    with (dist_info / "entry_points.txt").open("a", encoding="utf-8") as stream:
        stream.write("\n[pyinstaller40]\nhook-dirs = paddle._conda.freezing:hook_folders\n")


def remove_unwanted_files(site: Path) -> None:
    for path in (site / "paddle/libs").iterdir():
        if audit.BUNDLED_RUNTIME.match(path.name) or path.name == "lapack-is-not-bundled.txt":
            path.unlink()
    # An empty extension that only gives the wheel its platform tag.
    for path in site.glob("_foo.*"):
        path.unlink()


def gather_licenses(site: Path) -> None:
    """Collect the texts for what this step adds to the wheel, where the recipes name them."""
    ADDED_LICENSES.mkdir(exist_ok=True)
    shutil.copyfile(RUNTIME / "LICENSE", ADDED_LICENSES / "feedstock-and-kernels.txt")
    shutil.copyfile(site / kernels.PACKAGE / "LICENSE.Highway", ADDED_LICENSES / "Highway.txt")


def relax_requirements(metadata: Path, platform: platforms.Platform) -> None:
    """Match the recipes' requirements, or `pip check` would reject the environment."""
    text = metadata.read_text(encoding="utf-8")
    text = re.sub(r"(Requires-Dist: opt.einsum ?)==", r"\1>=", text)
    if platform != platforms.X86_64:
        text = re.sub(r"Requires-Dist: safetensors\b.*\n", "", text)
    metadata.write_text(text, encoding="utf-8")


def protect_cxx_runtime(site: Path) -> None:
    for path in elf.libraries_in(site / "paddle"):
        if path.name != audit.UNMODIFIABLE:
            cxx_runtime.protect(path)


def set_rpaths(site: Path, prefix: Path) -> None:
    """Replace setup.py's rpaths, which name NVIDIA's wheels and never the environment."""
    for path in (path for top in PACKAGES for path in elf.libraries_in(site / top)):
        if path.name != audit.UNMODIFIABLE:
            folders = (site / "paddle/libs", prefix / "lib")
            rpath = ":".join(f"$ORIGIN/{os.path.relpath(f, path.parent)}" for f in folders)
            subprocess.run(["patchelf", "--force-rpath", "--set-rpath", rpath, path], check=True)


def write_record(files: list[Path], site: Path, record: Path) -> None:
    with record.open("w", newline="", encoding="utf-8") as stream:
        rows = csv.writer(stream)
        for path in files:
            if path != record:
                content = path.read_bytes()
                digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
                rows.writerow([path.relative_to(site), f"sha256={digest.decode()}", len(content)])
        rows.writerow([record.relative_to(site), "", ""])
        rows.writerow(["../../../bin/fleetrun", "", ""])


def main(wheel: Path, additions: list[Path], offsets: bool) -> bool:
    prefix, site = Path(os.environ["PREFIX"]), Path(os.environ["SP_DIR"])
    platform = platforms.BY_SUBDIR[os.environ["target_platform"]]
    print("==> install", flush=True)
    dist_info = unpack(wheel, site)
    modules = [path for path in additions if path.suffix == ".py"]
    add_runtime(site, modules)
    patches = [path for path in additions if path not in modules]
    for outcome in patching.apply_missing(patches, site, offsets=offsets):
        print(f"patch: {outcome}")
    announce_pyinstaller_hook(dist_info)
    remove_unwanted_files(site)
    grafts.remove(site)
    protect_cxx_runtime(site)
    relax_requirements(dist_info / "METADATA", platform)
    kernels.install(site, platform)
    set_rpaths(site, prefix)
    gather_licenses(site)
    packages = [site / name for name in PACKAGES]
    (dist_info / "top_level.txt").write_text("".join(f"{top.name}\n" for top in packages))
    checked = py_compile.PycInvalidationMode.CHECKED_HASH
    for top in packages:
        compileall.compile_dir(top, quiet=1, stripdir=site, invalidation_mode=checked)
    files = sorted(p for top in (*packages, dist_info) for p in top.rglob("*") if p.is_file())
    files.append(site / kernels.STARTER)
    write_record(files, site, dist_info / "RECORD")

    print("==> audit", flush=True)
    names = [str(path.relative_to(prefix)) for path in files]
    glibc, python = os.environ["c_stdlib_version"], interpreter.exported_symbols(prefix, platform)
    if python is None:
        print("audit: warning: no interpreter was found, so Python's symbols are unchecked")
    package = audit.Package(prefix, names, platform.subdir, glibc, python_symbols=python)
    return audit.report(audit.audit(package))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("additions", type=Path, nargs="*", help="paths in recipe/")
    parser.add_argument("--exact", action="store_true", help="let no hunk move")
    options = parser.parse_intermixed_args()
    try:
        passed = main(
            options.wheel, [RECIPE / path for path in options.additions], offsets=not options.exact
        )
    except patching.PatchError as error:
        sys.exit(f"error: {error}. Refresh the patch against this wheel.")
    sys.exit(0 if passed else 1)
