"""bump, with a loopback server in place of the source hosts."""

import re
import zipfile
from types import SimpleNamespace

import pytest

from paddle_feedstock import RECIPE
from paddle_feedstock.fetching import official_wheel, serving, wheels
from paddle_feedstock.planning import configs
from paddle_feedstock.planning.plan import Plan, all_downloads
from paddle_feedstock.toolbox.storage import sha256
from paddle_recipe import patching
from support import (
    GitHandler,
    assert_fails,
    assert_succeeds,
    contents,
    feedstock,
    isolated,
    output_of,
)

RECIPES = ("recipe.yaml", "from-wheel.yaml")
PADDLE = "github.com/PaddlePaddle/Paddle"
NEW_COMMIT = "1234567890" * 4
DLPACK = f"github.com/dmlc/dlpack/archive/{NEW_COMMIT}.tar.gz"
STALE_PATCH = (
    "--- a/python/paddle/__init__.py\n+++ b/python/paddle/__init__.py\n@@ -1 +1 @@\n-a\n+b\n"
)


@pytest.fixture
def upstream(tmp_path, checkout, own_cache):
    """Version 3.3.0, in which dlpack has another commit. Version 3.2.0 has no zlib."""
    folder = tmp_path / "upstream"
    git = ("git", "-C", folder / PADDLE, "-c", "user.name=test", "-c", "user.email=test@invalid")
    output_of("git", "init", folder / PADDLE)
    output_of(*git, "config", "uploadpack.allowFilter", "true")
    submodules = Plan(configs.find("linux_64"), tmp_path).downloaded_entries[1:]
    commits = {s["target_directory"]: re.search(r"\w{40}", s["url"])[0] for s in submodules}
    commits["third_party/dlpack"] = NEW_COMMIT
    links = "".join(f"160000 {commit}\t{path}\n" for path, commit in commits.items())
    for tag, change in (("v3.3.0", links), ("v3.2.0", f"0 {'0' * 40}\tthird_party/zlib\n")):
        output_of(*git, "update-index", "--index-info", input=change)
        commit = output_of(*git, "commit-tree", "-m", tag, output_of(*git, "write-tree").strip())
        output_of(*git, "update-ref", f"refs/tags/{tag}", commit.strip())
    for name in (f"{PADDLE}/archive/refs/tags/v3.3.0.tar.gz", DLPACK):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(f"In place of {name}")
    for name in RECIPES:
        file = checkout / "recipe" / name
        file.write_text(re.sub(r"build_number: \d+", "build_number: 7  # why", file.read_text()))

    with serving.served(folder, GitHandler) as url:

        def bump(version, **env):
            env["PADDLE_FEEDSTOCK_CACHE"] = own_cache
            return feedstock("bump", version, "--mirror", url, root=checkout, env=env)

        yield SimpleNamespace(folder=folder, bump=bump)


@pytest.fixture
def small_wheels(tmp_path):
    """pip's settings for wheels that hold only the files that the patches edit."""
    folder = tmp_path / "wheels"
    folder.mkdir()
    touched = [patching.touched_files(patch) for patch in RECIPE.rglob("patches/*.patch")]
    names = {patching.path_in_wheel(name) for files in touched for name in files}
    text = official_wheel.text_files()
    for tag in ("cp310", "cp311", "cp312", "cp313"):
        wheel = folder / f"paddlepaddle-3.3.0-{tag}-{tag}-manylinux1_x86_64.whl"
        with zipfile.ZipFile(wheel, "w") as files:
            info = "paddlepaddle-3.3.0.dist-info"
            files.writestr(f"{info}/WHEEL", f"Wheel-Version: 1.0\nTag: {tag}\n")
            files.writestr(
                f"{info}/METADATA", "Metadata-Version: 2.1\nName: paddlepaddle\nVersion: 3.3.0\n"
            )
            for name in {*names, "paddle/__init__.py"}:
                if (text / name).exists():
                    files.write(text / name, name)
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": folder}


def assert_bumped(checkout, before, upstream, folder):
    """The recipe changes in five lines. The table only gains some, and aarch64 stays behind."""
    old, new = before["recipe/recipe.yaml"], (checkout / "recipe/recipe.yaml").read_bytes()
    pairs = zip(old.splitlines(keepends=True), new.splitlines(keepends=True), strict=True)
    assert sum(a != b for a, b in pairs) == 5
    assert b"build_number: 0  # why" in new
    assert (checkout / "recipe/from-wheel.yaml").read_bytes() == before["recipe/from-wheel.yaml"]
    head, mark, tail = before[f"recipe/{wheels.TABLE}"].partition(b"\nreleases:")
    table = (checkout / "recipe" / wheels.TABLE).read_bytes()
    assert table.startswith(head + mark) and table.endswith(tail)
    assert table.count(b"\r") in (0, table.count(b"\n"))
    current = wheels.Table(checkout / "recipe").current()
    releases = {(wheel.platform, wheel.release) for wheel in current}
    assert releases == {("linux-64", "3.3.0"), ("linux-aarch64", "3.2.2")}
    hashes = {source.name: source.sha256 for source in all_downloads(checkout / "recipe")}
    for name in (f"{PADDLE}/archive/refs/tags/v3.3.0.tar.gz", DLPACK):
        assert hashes[name] == sha256(upstream.folder / name)
    expected = {f"wheels/{wheel.name}": sha256(wheel) for wheel in folder.glob("*-3.3.0-*.whl")}
    assert len(expected) == 4
    assert expected.items() < hashes.items()


@pytest.mark.heavy
def test_against_the_real_wheels_of_3_3_0(checkout, upstream, own_cache):
    (checkout / "recipe/patches/0199-stale.patch").write_text(STALE_PATCH)
    before = contents(checkout)
    result = upstream.bump("3.3.0")
    assert_fails(result, "applies  0002-", "FAILS    0199-stale.patch", "Nothing was changed")
    assert contents(checkout) == before
    verdicts = re.findall(r"(?m)^(applies|FAILS) +([\w-]+\.patch)", result.stdout)
    assert [name for _, name in verdicts] == sorted(
        p.name for p in checkout.glob("recipe/**/patches/*.patch")
    )

    for verdict, name in verdicts:
        if verdict == "FAILS":
            next(checkout.glob(f"recipe/**/patches/{name}")).unlink()
    assert_succeeds(upstream.bump("3.3.0"), "Both recipes are at 3.3.0")
    assert_bumped(checkout, before, upstream, own_cache / "sources/wheels")


def test_recipes_with_crlf_and_blank_lines_keep_their_form(checkout, upstream, small_wheels):
    for name in (*RECIPES, wheels.TABLE):
        file = checkout / "recipe" / name
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    before = contents(checkout)
    assert_succeeds(upstream.bump("3.3.0", **small_wheels), "third_party/dlpack: ", "applies  0001")
    assert_bumped(checkout, before, upstream, small_wheels["PIP_FIND_LINKS"])
    assert contents(checkout).keys() == before.keys()


@pytest.mark.heavy
def test_a_failure_at_any_step_changes_nothing(checkout, upstream, small_wheels):
    (checkout / "recipe/patches/0199-stale.patch").write_text(STALE_PATCH)
    before = contents(checkout)

    def assert_refused(version, *reasons):
        assert_fails(upstream.bump(version, **small_wheels), *reasons, "Nothing was changed")
        assert contents(checkout) == before

    assert_refused("3.2.0", "third_party/zlib is no submodule")
    assert_refused("3.3.0", "applies  0002-", "FAILS    0199-stale.patch")
    (upstream.folder / DLPACK).unlink()
    assert_refused("3.3.0", DLPACK, "HTTP 404")


def test_an_index_that_fails_is_not_taken_for_one_without_the_wheel(
    checkout, upstream, small_wheels, host
):
    """The x86-64 wheels are at hand, so only aarch64's would be missing from the table."""
    host.faults += [lambda request: request.send_error(503)] * 100
    env = small_wheels | {"PIP_NO_INDEX": "0", "PIP_INDEX_URL": host.url, "PIP_RETRIES": "0"}
    before = contents(checkout)
    assert_fails(upstream.bump("3.3.0", **env), "aarch64", "again later", "Nothing was changed")
    assert contents(checkout) == before


def test_a_release_that_does_not_exist_changes_nothing(checkout, upstream):
    before = contents(checkout)
    assert_fails(upstream.bump("9.9.9"), "cannot read the tag v9.9.9", "Nothing was changed")
    assert contents(checkout) == before


def test_a_byte_order_mark_is_named(checkout):
    recipe = checkout / "recipe/recipe.yaml"
    recipe.write_text(recipe.read_text(), encoding="utf-8-sig")
    result = feedstock("bump", "3.3.0", root=checkout, prefix=isolated())
    assert_fails(result, "recipe.yaml starts with a byte order mark", "Nothing was changed")


def test_the_current_version_is_refused(checkout):
    version = official_wheel.newest().release
    result = feedstock("bump", version, root=checkout, prefix=isolated())
    assert_fails(result, f"at {version} already", status=2)
