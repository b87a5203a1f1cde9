"""A new package reaches the channel whatever else lies there, and on whichever disk."""

import bz2
import json
import os
import zipfile

import pytest
import zstandard
from conda_package_handling import api as conda_package

from paddle_feedstock.building.channel import publish
from paddle_feedstock.fetching import tools
from paddle_feedstock.planning.plan import STATE
from support import add_package, assert_fails, assert_succeeds, mounted, output_of


def listed(subdir):
    repodata = json.loads((subdir / "repodata.json").read_text())
    return {*repodata["packages"], *repodata["packages.conda"]}


@pytest.fixture
def new(tmp_path):
    return add_package(tmp_path / "work", "paddlepaddle", "2")


def test_odd_files_are_named_and_left_and_every_whole_package_is_listed(new, tmp_path, capsys):
    output, subdir = tmp_path / "output", tmp_path / "output/linux-64"
    whole = add_package(output, "whole")
    conda_package.transmute(str(whole), ".tar.bz2", str(subdir))
    linked = add_package(tmp_path / "elsewhere", "linked")
    (subdir / linked.name).symlink_to(os.path.relpath(linked, subdir))
    content = whole.read_bytes()
    (subdir / "cut-1-0.conda").write_bytes(content[:-50])
    (subdir / "spoilt-1-0.conda").write_bytes(content.replace(b"\x28\xb5\x2f\xfd", bytes(4)))
    (subdir / "empty-1-0.tar.bz2").touch()
    (subdir / "folder-1-0.conda").mkdir()
    (subdir / "nowhere-1-0.conda").symlink_to("absent")
    with zipfile.ZipFile(subdir / "zip-1-0.conda", "w") as other:
        other.writestr("letter.txt", "Dear reader")
    before = set(subdir.iterdir())

    published = publish(new, output)
    good = {new.name, whole.name, linked.name, "whole-1-0.tar.bz2"}
    assert listed(subdir) == good
    assert set(subdir.iterdir()) == before | {published}
    warned = {line.split()[1] for line in capsys.readouterr().out.splitlines()}
    assert warned == {str(path) for path in subdir.glob("*-1-0.*") if path.name not in good}


def test_another_tools_indexes_do_not_hide_the_new_package(new, tmp_path):
    output, subdir = tmp_path / "output", tmp_path / "output/linux-64"
    add_package(output, "paddlepaddle", "1")
    old = (subdir / "repodata.json").read_bytes()
    (subdir / "repodata.json.zst").write_bytes(zstandard.compress(old))
    (subdir / "repodata.json.bz2").write_bytes(bz2.compress(old))
    (subdir / "current_repodata.json").write_bytes(old)
    (subdir / "repodata_shards.msgpack.zst").write_bytes(b"shards")

    publish(new, output)
    fresh = (subdir / "repodata.json").read_bytes()
    assert bz2.decompress((subdir / "repodata.json.bz2").read_bytes()) == fresh != old
    assert zstandard.decompress((subdir / "repodata.json.zst").read_bytes()) == fresh
    assert (subdir / "current_repodata.json").read_bytes() == fresh
    assert [path.name for path in subdir.glob("*shards*")] == ["repodata_shards.msgpack.zst.stale"]
    plan = output_of(
        *(tools.program("test", "micromamba"), "create", "--dry-run", "--json", "--name", "trial"),
        *("--root-prefix", tmp_path / "root", "--override-channels", "-c", output.as_uri()),
        "paddlepaddle",
    )
    assert new.name in plan


def test_each_folder_may_be_on_a_file_system_of_its_own(toy, tmp_path):
    mounts = []
    for name in ("kept", STATE, "linux-64", "noarch"):
        for parent in (tmp_path / "disks", toy.output):
            (parent / name).mkdir(parents=True)
        mounts.append(f"mount --bind {tmp_path / 'disks' / name} {toy.output / name}")
    toy.write_recipe(test=f"test -e {tmp_path}/mended")
    assert_fails(toy.build(prefix=mounted(*mounts)), "The package is kept")
    (package,) = tmp_path.glob("disks/kept/*/*.conda")
    (tmp_path / "mended").touch()
    assert_succeeds(toy.build(prefix=mounted(*mounts)))
    assert listed(tmp_path / "disks/linux-64") == {package.name}


def test_preflight_names_each_folder_that_could_not_take_the_results(toy):
    (toy.output / "linux-64").mkdir(parents=True)
    (toy.output / "kept").symlink_to("unplugged")
    read_only = mounted(f"mount -t tmpfs -o ro none {toy.output / 'linux-64'}")
    names = (f"{toy.output / name} is not a folder that you can" for name in ("kept", "linux-64"))
    assert_fails(toy.build("--check", prefix=read_only), *names)
