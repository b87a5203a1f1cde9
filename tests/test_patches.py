import re

import pytest

from paddle_feedstock import RECIPE
from paddle_feedstock.fetching import official_wheel, tools, wheels
from paddle_feedstock.toolbox.messages import Failure
from paddle_recipe import patching
from support import assert_succeeds

PATCHES = sorted(
    [*RECIPE.glob("patches/*"), *RECIPE.glob("repack/patches/*.patch")], key=lambda p: p.name
)
TABLE = wheels.Table()
HEADER = "--- a/python/paddle/a.py\n+++ b/python/paddle/a.py\n"
EDIT = f"{HEADER}@@ -2,3 +2,3 @@\n two\n-three\n+3\n four\n"
NEW_FILE = "--- /dev/null\n+++ b/cmake/new.cmake\n@@ -0,0 +1,2 @@\n+one\n+two\n"


def test_every_patch_applies_exactly_to_the_wheel_that_it_was_written_for():
    wheel = [wheel for wheel in TABLE.wheels if TABLE.is_exact(wheel)][-1]
    errors = official_wheel.try_patches(PATCHES, official_wheel.wheel(wheel))
    assert errors == {patch.name: None for patch in PATCHES}


def test_the_fixes_apply_to_the_aarch64_release():
    wheel = TABLE.current("linux-aarch64")[-1]
    errors = official_wheel.try_patches(
        TABLE.patches(wheel), official_wheel.wheel(wheel), offsets=True
    )
    assert set(errors.values()) == {None}
    assert {*errors, *TABLE.omitted(wheel.release)} == {p.name for p in patching.for_any_wheel()}


def test_the_table_cannot_name_a_patch_that_does_not_exist():
    table = wheels.Table()
    table.releases["3.2.2"]["omitted"] = {"0101-misspelled.patch": "a reason"}
    with pytest.raises(Failure, match=r"0101-misspelled\.patch, which is no patch"):
        table.patches(table.current("linux-aarch64")[0])


def test_every_patch_has_a_number_a_reason_and_an_upstream_status():
    numbers = [re.fullmatch(r"(0[012]\d\d)-[\w-]+\.patch", patch.name)[1] for patch in PATCHES]
    assert len(set(numbers)) == len(numbers) >= 5
    for patch in PATCHES:
        opening = re.split(r"(?m)^--- ", patch.read_text())[0]
        assert re.search(r"(?ms)\S.*^Upstream\b", opening), patch.name


@pytest.fixture
def apply(tmp_path):
    def patched(content, offsets=False):
        (tmp_path / "paddle").mkdir()
        (tmp_path / "paddle/a.py").write_text("one\ntwo\nthree\nfour\nfive\n")
        patch = tmp_path / "0001-trial.patch"
        patch.write_bytes(content if isinstance(content, bytes) else content.encode())
        patching.apply_to_wheel(patch, tmp_path, tools.program("build", "patch"), offsets)
        return (tmp_path / "paddle/a.py").read_bytes()

    return patched


@pytest.mark.parametrize(
    "text",
    [
        EDIT,
        EDIT.replace("\n", "\r\n"),
        f"\ufeff{EDIT}",
        f"Why.\n\n{EDIT}\n\n",
        f"{EDIT}-- \n2.39\n",
    ],
    ids=["plain", "CRLF", "BOM", "blank lines", "format-patch"],
)
def test_a_patch_as_people_save_it_gives_the_same_result(apply, text):
    assert apply(text) == b"one\ntwo\n3\nfour\nfive\n"


def test_in_another_release_a_hunk_may_move(apply):
    assert apply(EDIT.replace("-2,3 +2,3", "-1,3 +1,3"), True) == b"one\ntwo\n3\nfour\nfive\n"


def test_in_another_release_fuzz_is_still_rejected(apply):
    with pytest.raises(patching.PatchError, match="FAILED"):
        apply(EDIT.replace(" two", " 2"), True)


@pytest.mark.parametrize("compiled_with", ["00*.patch", "*.patch"], ids=["the port's", "all"])
def test_a_kept_wheel_gets_just_the_patches_that_it_lacks(compiled_with, tmp_path):
    """Kept wheels of build numbers up to 2 were compiled with only the port's patches."""
    program, held = tools.program("build", "patch"), sorted(RECIPE.glob(f"patches/{compiled_with}"))
    official_wheel.extract_text(official_wheel.wheel(), tmp_path)
    for patch in held:
        patching.apply_to_wheel(patch, tmp_path, program)
    wanted = patching.for_any_wheel()
    assert list(patching.apply_missing(wanted, tmp_path, program, offsets=True)) == [
        f"{patch.name} {'is in the wheel already' if patch in held else 'applied'}"
        for patch in wanted
    ]


def test_a_patch_can_add_a_file(apply, tmp_path):
    apply(NEW_FILE + EDIT)
    assert (tmp_path / "cmake/new.cmake").read_text() == "one\ntwo\n"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "it has no hunk"),
        (f"Why.\n{HEADER}", "it has no hunk"),
        (EDIT.replace("-2,3 +2,3", "-1,3 +1,3"), "offset 1 line"),
        (EDIT.replace(" two", " 2"), "FAILED"),
        (NEW_FILE + "+three\n", "line 6 is beyond its hunk's line counts"),
        (NEW_FILE.replace("+1,2", "+1,3"), "does not apply exactly"),
        (NEW_FILE.replace("cmake/new.cmake", "python/paddle/a.py"), "already has"),
        (EDIT.replace("python/paddle/a.py", "cmake/flags.cmake"), "does not have"),
        (EDIT.replace("a.py", "version/__init__.py"), "which the build generates"),
        (EDIT.encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: value if "\n" not in str(value) and isinstance(value, str) else "",
)
def test_a_loose_patch_is_rejected(apply, text, reason):
    with pytest.raises(patching.PatchError, match=f"0001-trial.patch.*{reason}"):
        apply(text)


def test_rattler_build_too_takes_a_patch_with_crlf_and_a_bom(toy):
    text = "\ufeffWhy.\n\n--- a/greeting\n+++ b/greeting\n@@ -1 +1 @@\n-hello\n+patched\n"
    (toy.root / "recipe/trial.patch").write_bytes(text.replace("\n", "\r\n").encode())
    toy.write_recipe(patches=["trial.patch"], test='grep -x patched "$PREFIX/greeting"')
    assert_succeeds(toy.build())
