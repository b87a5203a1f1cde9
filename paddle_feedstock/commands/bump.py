"""Move the recipes and the table of wheels to another release: all of it, or nothing."""

import re
import shutil
import tempfile
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

from .. import RECIPE
from ..fetching import catalog, downloads, official_wheel, wheels
from ..fetching.catalog import Source
from ..fetching.faults import Absent, Fault, cure_for
from ..planning import configs
from ..planning.plan import Plan, all_downloads
from ..toolbox.messages import Failure, UsageError, say
from ..toolbox.processes import in_parallel, run
from ..toolbox.storage import cache, scratch_folder, sha256

RECIPES = ("recipe.yaml", "from-wheel.yaml")
COMMIT = re.compile(r"\b[0-9a-f]{40}\b")


def submodule_commits(archive_url: str, mirror: str | None) -> dict[str, str]:
    """A tarball does not record its submodules' commits, so read them from the tag in git."""
    repository, _, tag = archive_url.removesuffix(".tar.gz").partition("/archive/refs/tags/")
    if mirror:
        repository = downloads.mirrored(catalog.name_for(repository), mirror)
    clone = ["git", "clone", "--quiet", "--bare", "--depth=1", "--filter=blob:none"]
    with scratch_folder() as scratch:
        try:
            run([*clone, f"--branch={tag}", repository, scratch], env={"GIT_TERMINAL_PROMPT": "0"})
        except Failure as error:
            raise Failure(f"cannot read the tag {tag}: {error}\n{cure_for(str(error))}") from None
        listing = run(["git", "--git-dir", scratch, "ls-tree", "-r", "HEAD"])
    return {path: commit for commit, path in re.findall(r"(?m)^160000 commit (\w+)\t(.*)", listing)}


def moved_submodules(plan: Plan, mirror: str | None) -> dict[str, str]:
    main, *submodules = plan.downloaded_entries
    commits = submodule_commits(main["url"], mirror)
    moves = {}
    for entry in submodules:
        path, (old, *_) = entry["target_directory"], COMMIT.findall(entry["url"])
        if path not in commits:
            raise Failure(f"{path} is no submodule of this release. Take it out of recipe.yaml.")
        if commits[path] != old:
            say(f"{path}: {old[:10]} -> {commits[path][:10]}")
            moves[old] = commits[path]
    return moves


def hashed(source: Source, mirror: str | None) -> Source:
    """Download a source whose hash is not known yet, and keep it for the first build."""
    target = cache() / "sources" / source.name
    with scratch_folder() as scratch:
        try:
            file = downloads.retrieve(source, scratch, mirror if source.url else None)
        except Fault as error:
            raise type(error)(f"{source.name} {error}. {error.cure}") from None
        target.parent.mkdir(parents=True, exist_ok=True)
        return replace(source, sha256=sha256(file.replace(target)))


def set_context(file: Path, key: str, value: str) -> None:
    """Files are edited as bytes, which keeps comments, quotes and line ends."""
    pattern = rf"""(?m)^( +{key}: *["']?)\d[\w.]*""".encode()
    text, count = re.subn(pattern, rf"\g<1>{value}".encode(), file.read_bytes(), count=1)
    if not count:
        raise Failure(f"{file.name} has no `{key}:` line under `context:`. Add one.")
    file.write_bytes(text)


def substitute(folder: Path, changes: dict[str, str]) -> None:
    for name in RECIPES:
        text = (folder / name).read_bytes()
        for old, new in changes.items():
            text = text.replace(old.encode(), new.encode())
        (folder / name).write_bytes(text)


def with_hash(wheel: wheels.Wheel, version: str) -> wheels.Wheel | None:
    """Return another release's wheel for the same platform and Python, if pip's index has one."""
    name = wheel.file_name.replace(f"-{wheel.release}-", f"-{version}-")
    moved = replace(wheel, file_name=name, release=version)
    try:
        return replace(moved, sha256=hashed(catalog.for_wheel(moved), None).sha256)
    except Absent:
        say(f"pip's index has no {name}")
        return None


def add_release(file: Path, version: str, found: list[wheels.Wheel]) -> None:
    """Put the release first in the table. The earlier ones stay, for --wheel."""
    lines = [f'  "{version}":', "    wheels:"]
    for platform, group in groupby(found, lambda wheel: wheel.platform):
        members = list(group)
        lines += [
            f"      {platform}:",
            f"        tag: {Path(members[0].file_name).stem.rpartition('-')[2]}",
            f"        links: [{', '.join(members[0].links)}]",
            "        sha256:",
            *(f'          "{wheel.python}": {wheel.sha256}' for wheel in members),
        ]
    text = file.read_bytes()
    heading = re.search(rb"(?m)^releases:.*?(\r?\n)", text)
    if not heading:
        raise Failure(f"{file.name} has no `releases:` line of its own. Add one.")
    entry = heading[1].join(line.encode() for line in [*lines, "", ""])
    file.write_bytes(text[: heading.end()] + entry + text[heading.end() :])


def check_patches(wheel: Path) -> None:
    patches = [*RECIPE.glob("patches/*.patch"), *RECIPE.glob("repack/patches/*.patch")]
    errors = official_wheel.try_patches(sorted(patches, key=lambda p: p.name), wheel, offsets=True)
    for name, error in errors.items():
        say(f"FAILS    {error}" if error else f"applies  {name}")
    if any(errors.values()):
        raise Failure(f"refresh or drop the patches that fail on {wheel}, then bump again.")


def move_sources(draft: Path, version: str, mirror: str | None) -> None:
    before = all_downloads()
    set_context(draft / "recipe.yaml", "version", version)
    set_context(draft / "recipe.yaml", "build_number", "0")
    plan = Plan(configs.find("linux_64"), cache(), recipe_folder=draft)
    substitute(draft, moved_submodules(plan, mirror))
    stale = [source for source in all_downloads(draft) if source not in before]
    say(f"Downloading {len(stale)} sources")
    fresh = in_parallel(partial(hashed, mirror=mirror), stale)
    substitute(draft, {old.sha256: new.sha256 for old, new in zip(stale, fresh, strict=True)})


def move_wheels(draft: Path, version: str) -> None:
    earlier = wheels.Table(draft).current()
    found = [wheel for wheel in in_parallel(partial(with_hash, version=version), earlier) if wheel]
    with_mkl = [wheel for wheel in found if wheels.MKL_OPENMP in wheel.links]
    if not with_mkl:
        raise Failure(f"pip has no x86-64 wheel of {version}. Check the version.")
    add_release(draft / wheels.TABLE, version, found)
    if behind := {wheel.platform for wheel in earlier} - {wheel.platform for wheel in found}:
        # A lower number would make their next packages lose to the ones that users have.
        say(f"{', '.join(sorted(behind))}: the repack keeps its release, and so its build number")
    else:
        set_context(draft / "from-wheel.yaml", "build_number", "0")
    check_patches(cache() / "sources" / catalog.for_wheel(with_mkl[-1]).name)


def bump(version: str, mirror: str | None) -> None:
    if version in wheels.Table().releases:
        raise UsageError(
            f"the recipes are at {version} already, or have been. Name another release."
        )
    # The draft lies beside the recipe, so that the last step is only renames.
    with tempfile.TemporaryDirectory(dir=RECIPE.parent, prefix=".bump-") as scratch:
        draft = shutil.copytree(RECIPE, Path(scratch) / "recipe")
        try:
            move_sources(draft, version, mirror)
            move_wheels(draft, version)
        except Failure as error:
            raise Failure(f"{error}\nNothing was changed.") from None
        for name in (*RECIPES, wheels.TABLE):
            (draft / name).replace(RECIPE / name)
    say(f"Both recipes are at {version}. Compare their requirements with the wheel's, then build.")
