"""Install a Paddle wheel into the host prefix and audit it: install.py WHEEL [PATCH|MODULE...]

Both recipes end here, so the repack exercises the source build's last step on real Paddle.
"""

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

from . import audit, elf, patching

RUNTIME = Path(__file__).resolve().parent.parent / "runtime"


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


def remove_strays(site: Path, dist_info: Path) -> None:
    for path in (site / "paddle/libs").iterdir():
        if audit.BUNDLED_RUNTIME.match(path.name) or path.name == "lapack-is-not-bundled.txt":
            path.unlink()
    # An empty extension that only gives the wheel its platform tag.
    for path in site.glob("_foo.*"):
        path.unlink()
    (dist_info / "top_level.txt").write_text("paddle\n")


def relax_opt_einsum(metadata: Path) -> None:
    """Match the recipe's requirement, or pip check rejects conda-forge's version."""
    text = metadata.read_text(encoding="utf-8")
    metadata.write_text(re.sub(r"(Requires-Dist: opt.einsum ?)==", r"\1>=", text), encoding="utf-8")


def set_rpaths(site: Path, prefix: Path) -> None:
    """Replace setup.py's, which name NVIDIA's wheels and never the environment."""
    for path in (site / "paddle").rglob("*.so*"):
        if path.name != audit.UNMODIFIABLE and path.is_file() and elf.is_elf(path):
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


def main(wheel: Path, additions: list[Path]) -> bool:
    prefix, site = Path(os.environ["PREFIX"]), Path(os.environ["SP_DIR"])
    print("==> install", flush=True)
    dist_info = unpack(wheel, site)
    modules = [path for path in additions if path.suffix == ".py"]
    add_runtime(site, modules)
    for patch in (path for path in additions if path not in modules):
        patching.apply_to_wheel(patch, site)
    remove_strays(site, dist_info)
    relax_opt_einsum(dist_info / "METADATA")
    set_rpaths(site, prefix)
    compileall.compile_dir(
        site / "paddle",
        quiet=1,
        stripdir=site,
        invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH,
    )
    files = sorted(p for top in (site / "paddle", dist_info) for p in top.rglob("*") if p.is_file())
    write_record(files, site, dist_info / "RECORD")

    print("==> audit", flush=True)
    names = [str(path.relative_to(prefix)) for path in files]
    platform, glibc = os.environ["target_platform"], os.environ["c_stdlib_version"]
    return audit.report(audit.audit(audit.Package(prefix, names, platform, glibc)))


if __name__ == "__main__":
    try:
        passed = main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]])
    except patching.PatchError as error:
        sys.exit(f"error: {error}. Refresh the patch against this wheel.")
    sys.exit(0 if passed else 1)
