"""The driver deletes only what it made, only where it is told to, and says what."""

import shutil

import pytest

from paddle_feedstock.planning.plan import STATE
from paddle_feedstock.toolbox.storage import in_use
from support import (
    add_package,
    assert_fails,
    assert_succeeds,
    build_locally,
    contents,
    started,
    wait_for,
)

# The names are written out, because they are the ones that earlier releases left on users' disks.
RISCV = "kept/linux-riscv64-py3.14-source-20260101-120000-7/paddlepaddle-3.3.1-cp314.whl"
X86 = "kept/linux-64-py3.13-wheel-20260102-120000-81/paddlepaddle-3.3.1-repack_py313h0_300.conda"
X86_312 = "kept/linux-64-py3.12-source-20260103-120000-9/paddlepaddle-3.3.1-cp312.whl.partial"
USERS = [
    "kept/notes/todo.txt",
    "kept/notes/paddlepaddle-3.3.1-cp314.whl",
    "kept/paddlepaddle-3.3.1-cp314.whl",
    X86.replace(".conda", ".txt"),
]


def fill(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)


@pytest.mark.parametrize(
    ("arguments", "going"),
    [
        ("", [RISCV, X86, X86_312]),
        ("linux_64", [X86, X86_312]),
        ("--filter *riscv*", [RISCV]),
        ("linux_64 --python 3.12", [X86_312]),
        ("linux_64_python3.13.____cp313", [X86]),
        ("linux_aarch64", []),
    ],
)
def test_clean_kept_removes_and_lists_only_the_named_builds_files(tmp_path, arguments, going):
    fill(tmp_path, RISCV, X86, X86_312, *USERS)
    result = build_locally(*arguments.split(), "--clean-kept", "--output-dir", tmp_path)
    assert_succeeds(result, *(f"Removed {tmp_path / name}" for name in going))
    assert result.stdout.count("Removed") == len(going)
    assert set(contents(tmp_path)) == {RISCV, X86, X86_312, *USERS} - set(going)


def test_clean_kept_follows_a_linked_kept_folder_but_no_link_inside_it(tmp_path):
    output, disk = tmp_path / "output", tmp_path / "disk"
    fill(disk, RISCV, "mine/paddlepaddle-1.whl")
    (disk / X86).parent.symlink_to(disk / "mine")
    output.mkdir()
    (output / "kept").symlink_to(disk / "kept")
    assert_succeeds(build_locally("--clean-kept", "--output-dir", output))
    assert not (disk / RISCV).exists()
    assert (disk / "mine/paddlepaddle-1.whl").exists()


def test_a_wheel_that_a_run_has_been_given_stays(tmp_path):
    fill(tmp_path, RISCV)
    with in_use(tmp_path / RISCV):
        result = build_locally("--clean-kept", "--output-dir", tmp_path)
    assert_succeeds(result, f"Left {tmp_path / RISCV}")
    assert (tmp_path / RISCV).exists()


def test_neither_kind_of_cleaning_harms_a_running_build(toy, tmp_path):
    script = (
        'install -D /dev/null "$PADDLE_KEEP_WHEEL/paddlepaddle-1.0.whl"\necho "==> held"\n'
        f"until test -e {tmp_path}/go; do sleep 0.1; done"
    )
    toy.write_recipe(script=script, secrets=["PADDLE_KEEP_WHEEL"])
    fill(toy.output, RISCV)
    with toy.start() as build:
        wait_for(build, "held")
        (wheel,) = toy.output.glob("kept/linux-64-*/*.whl")
        assert_succeeds(toy.run("--clean-kept"), f"Left {wheel}", f"Removed {toy.output / RISCV}")
        with started(*toy.command("--clean"), env=toy.env) as clean:
            wait_for(clean, "Waiting for another run")
            (tmp_path / "go").touch()
            assert (build.wait(), clean.wait()) == (0, 0)
    assert wheel.exists()
    assert toy.published()


def test_clean_keeps_to_the_named_platform_and_to_the_drivers_folders(tmp_path):
    disk, output = tmp_path / "disk", tmp_path / "output"
    locks = ["linux_64.lock", "linux_64-wheel.lock", "linux_riscv64.lock"]
    users = ["photos/a.jpg", "photos.lock", "linux_aarch64/mine", "channel/mine"]
    x86 = ["linux_64/bld/a", "linux_64-wheel/bld/a"]
    riscv = ["linux_riscv64/bld/a", "ccache/0/a", f"rehearsal/{STATE}/linux_64.lock"]
    fill(disk, *locks, *users, *x86, *riscv)
    fill(output, RISCV, "logs/a.log")
    (output / STATE).symlink_to(disk)

    result = build_locally("linux_64", "--clean", "--output-dir", output)
    assert_succeeds(result, f"Removed {output / STATE}/linux_64-wheel", "Left")
    assert set(contents(disk)) == {*locks, *users, *riscv}
    assert_succeeds(build_locally("--clean", "--output-dir", output))
    assert set(contents(disk)) == {*locks, *users}
    assert {RISCV, "logs/a.log"} <= set(contents(output))


def test_clean_finds_what_a_real_build_leaves_and_spares_a_shared_compiler_cache(toy, tmp_path):
    toy.write_recipe(script="false")
    assert_fails(toy.build())
    fill(tmp_path, "shared/object", f"output/{STATE}/ccache/object")
    assert list(toy.output.glob(f"{STATE}/*/bld"))
    assert_succeeds(toy.build("--clean", env={"CCACHE_DIR": tmp_path / "shared"}))
    assert {path.suffix for path in (toy.output / STATE).iterdir()} == {".lock"}
    assert (tmp_path / "shared/object").exists()


def test_a_folder_that_was_never_built_in_stays_as_it_is(tmp_path):
    fill(tmp_path, *USERS, f"{STATE}/ccache/mine", f"{STATE}/rehearsal/mine")
    before = sorted(tmp_path.rglob("*"))
    for mode in ("--clean", "--clean-kept"):
        assert_succeeds(build_locally(mode, "--output-dir", tmp_path))
    assert sorted(tmp_path.rglob("*")) == before


def test_a_build_does_not_empty_a_folder_that_no_build_made(toy):
    fill(toy.output, f"{STATE}/linux_64/mine")
    assert_fails(toy.build(), "no build made it")
    assert (toy.output / STATE / "linux_64/mine").exists()


def test_an_input_in_the_work_folder_is_refused_and_not_deleted(toy):
    state = toy.output / STATE
    fill(state, "linux_64.lock", "linux_64-test.lock")
    package = add_package(state / "linux_64-test", "paddlepaddle", build="py313")
    source = state / "linux_64/sources" / toy.source_name
    source.parent.mkdir(parents=True)
    shutil.copy(toy.tarball, source)
    before = contents(state)
    for result in (
        toy.feedstock("retest", package, "--output-dir", toy.output),
        toy.build("--sources", state / "linux_64/sources"),
        toy.build("--sources", state / "linux_64/sources", "--debug"),
    ):
        assert_fails(result, "lies in the work folder", status=2)
    assert contents(state) == before


def test_retest_leaves_a_package_that_the_user_put_below_kept(toy):
    package = add_package(toy.output / "kept/mine", "paddlepaddle", build="py313")
    assert_succeeds(toy.feedstock("retest", package, "--output-dir", toy.output))
    assert package.exists()
    assert list(toy.published()) == [package.name]
