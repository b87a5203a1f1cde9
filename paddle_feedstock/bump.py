"""Move both recipes to another release: all of it, or nothing."""

import re
import shutil
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from . import RECIPE, configs, official, sources
from .plan import Plan
from .sources import Source
from .system import Failure, UsageError, cache, in_parallel, run, say, sha256

RECIPES = ("recipe.yaml", "from-wheel.yaml")
COMMIT = re.compile(r"\b[0-9a-f]{40}\b")


def submodule_commits(archive_url: str, mirror: str | None) -> dict[str, str]:
    """A tarball does not record them, so read the tag's trees, without any file's content."""
    repository, _, tag = archive_url.removesuffix(".tar.gz").partition("/archive/refs/tags/")
    if mirror:
        repository = sources.mirrored(sources.name_for(repository), mirror)
    clone = ["git", "clone", "--quiet", "--bare", "--depth=1", "--filter=blob:none"]
    with tempfile.TemporaryDirectory() as scratch:
        try:
            run([*clone, f"--branch={tag}", repository, scratch], env={"GIT_TERMINAL_PROMPT": "0"})
        except Failure as error:
            cure = "Check the version and the network."
            raise Failure(f"cannot read the tag {tag}: {error}\n{cure}") from None
        listing = run(["git", "--git-dir", scratch, "ls-tree", "-r", "HEAD"])
    return {path: commit for commit, path in re.findall(r"(?m)^160000 commit (\w+)\t(.*)", listing)}


def moved_submodules(plan: Plan, mirror: str | None) -> dict[str, str]:
    main, *submodules = plan.rendered["source"]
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
    with tempfile.TemporaryDirectory(dir=cache()) as scratch:
        try:
            file = sources.retrieve(source, Path(scratch), mirror if source.url else None)
        except Failure as error:
            raise Failure(f"{source.name} {error}. Check the version and the network.") from None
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


def check_patches(wheel: Path) -> None:
    errors = official.try_patches(sorted(RECIPE.glob("patches/*.patch")), wheel)
    for name, error in errors.items():
        say(f"FAILS    {error}" if error else f"applies  {name}")
    if any(errors.values()):
        raise Failure(f"refresh or drop the patches that fail on {wheel}, then bump again.")


def edit(draft: Path, version: str, mirror: str | None) -> None:
    before = sources.listed_anywhere()
    for name in RECIPES:
        set_context(draft / name, "version", version)
        set_context(draft / name, "build_number", "0")
    plan = Plan(configs.find("linux_64"), cache(), recipe_folder=draft)
    substitute(draft, moved_submodules(plan, mirror))
    after = sources.listed_anywhere(draft)
    stale = [source for source in after if source not in before]
    say(f"Downloading {len(stale)} sources")
    fresh = in_parallel(partial(hashed, mirror=mirror), stale)
    substitute(draft, {old.sha256: new.sha256 for old, new in zip(stale, fresh, strict=True)})
    (wheel,) = sources.listed(replace(plan, from_wheel=True))
    check_patches(plan.source_folder / wheel.name)


def bump(version: str, mirror: str | None) -> None:
    if version == official.plan().rendered["package"]["version"]:
        raise UsageError(f"the recipes are at {version} already. Name another release.")
    # Beside the recipe, so that the last step is only renames.
    with tempfile.TemporaryDirectory(dir=RECIPE.parent, prefix=".bump-") as scratch:
        draft = shutil.copytree(RECIPE, Path(scratch) / "recipe")
        try:
            edit(draft, version, mirror)
        except Failure as error:
            raise Failure(f"{error}\nNothing was changed.") from None
        for name in RECIPES:
            (draft / name).replace(RECIPE / name)
    say(f"Both recipes are at {version}. Compare their requirements with the wheel's, then build.")
