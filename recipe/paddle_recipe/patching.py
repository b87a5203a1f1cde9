"""Apply the recipe's patches to the files of a wheel, never with fuzz."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path

from . import RECIPE

# In the wheel, but written by the build: the source has no such text to patch.
GENERATED = (
    "python/paddle/version/*",
    "*/cuda_env.py",
    "*_pb2.py",
    "*/phi_ops_map.py",
    "*/generated_tensor_methods_patch.py",
    "*/parameter_server/version.py",
    "paddle/phi/config.h",
    "paddle/phi/extension.h",
    "paddle/phi/include/*",
    "paddle/phi/api/include/api.h",
    "paddle/jit/*",
    "*/pd_op.h",
    "*.pb.h",
)
FILE_HEADER = re.compile(r"^--- (\S+).*\n\+\+\+ b/(\S+).*\n(?=@@ )", re.MULTILINE)
HUNK_HEADER = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")
MOVED = re.compile(r"Hunk #\d+ succeeded at \d+ \(offset -?\d+ lines?\)\.")


class PatchError(Exception):
    pass


def path_in_wheel(source_path: str) -> str:
    if source_path.startswith("python/"):
        return source_path.removeprefix("python/")
    if source_path.startswith("paddle/"):
        return f"paddle/include/{source_path}"
    return source_path


def read(patch: Path) -> str:
    try:
        return patch.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise PatchError(f"{patch.name} is not UTF-8 text") from None


def check_counts(patch: Path) -> None:
    """patch silently drops the lines that a hunk has beyond its counts."""
    old = new = 0
    after_hunk = False
    for number, line in enumerate(read(patch).split("\n"), 1):
        if old > 0 or new > 0:
            old -= not line.startswith(("+", "\\"))
            new -= not line.startswith(("-", "\\"))
        elif hunk := HUNK_HEADER.match(line):
            old, new = (int(count or 1) for count in hunk.groups())
            after_hunk = True
        elif after_hunk and re.match(r"\+|-(?!--? |-$)| +\S", line):
            raise PatchError(f"{patch.name}: line {number} is beyond its hunk's line counts")
        elif line:
            after_hunk = False


def touched_files(patch: Path) -> dict[str, bool]:
    """Map each source path in the patch to whether the patch creates it."""
    headers = FILE_HEADER.findall(read(patch))
    return {new: old == "/dev/null" for old, new in headers}


def run_patch(
    patch: Path, root: Path, program: str | Path, *options: str
) -> "subprocess.CompletedProcess[str]":
    def rename(header: re.Match[str]) -> str:
        target = path_in_wheel(header[2])
        return f"--- {header[1] if header[1] == '/dev/null' else target}\n+++ {target}\n"

    return subprocess.run(
        [program, "-p0", "--fuzz=0", "--force", "--no-backup-if-mismatch", "-r-", *options],
        input=FILE_HEADER.sub(rename, read(patch)),
        cwd=root,
        env={**os.environ, "LC_ALL": "C"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )


def revert(patch: Path, root: Path, program: str | Path) -> bool:
    """Take the patch out of the files if they have it, and return whether they had."""
    steps = (("--reverse", "--dry-run"), ("--reverse",))
    return all(run_patch(patch, root, program, *options).returncode == 0 for options in steps)


def apply_to_wheel(
    patch: Path, root: Path, program: str | Path = "patch", offsets: bool = False
) -> None:
    """`offsets` lets a hunk move, as it may in a release that the patch was not written for."""
    files = touched_files(patch)
    if not files:
        raise PatchError(f"{patch.name} changes nothing: it has no hunk")
    check_counts(patch)
    for name, created in files.items():
        if any(fnmatch(name, pattern) for pattern in GENERATED):
            raise PatchError(f"{patch.name} touches {name}, which the build generates")
        if (root / path_in_wheel(name)).exists() == created:
            state = "already has" if created else "does not have"
            raise PatchError(f"{patch.name}: the wheel {state} {name}")

    result = run_patch(patch, root, program)
    # patch says nothing but file names unless a hunk moved or failed.
    remarks = [
        line
        for line in result.stdout.splitlines()
        if not line.startswith("patching file") and not (offsets and MOVED.fullmatch(line))
    ]
    if result.returncode or remarks:
        raise PatchError(f"{patch.name} does not apply exactly: {' '.join(remarks)}")


def for_any_wheel(recipe: Path = RECIPE) -> list[Path]:
    """The patches that need no compile. Of the port's 00NN patches, that is only 0006."""
    return [*recipe.glob("patches/0006-*.patch"), *sorted(recipe.glob("patches/01*.patch"))]


def apply_missing(
    patches: Sequence[Path], site: Path, program: str | Path = "patch", offsets: bool = False
) -> Iterator[str]:
    """Yield a line about each patch. A wheel that the source route kept has some or all of them."""
    # A patch can change the lines of an earlier one, so they are recognised from the last back.
    held = [patch for patch in reversed(patches) if revert(patch, site, program)]
    for patch in patches:
        apply_to_wheel(patch, site, program, offsets)
        yield f"{patch.name} {'is in the wheel already' if patch in held else 'applied'}"
