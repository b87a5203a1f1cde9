"""A build that fails, is interrupted or meets another loses nothing and publishes nothing bad."""

import os
import shlex
import signal

import pytest

from paddle_feedstock.building.channel import publish
from paddle_feedstock.fetching import debian
from paddle_feedstock.planning.plan import STATE
from paddle_feedstock.toolbox.messages import Failure
from support import (
    add_package,
    assert_fails,
    assert_succeeds,
    hosting,
    mounted,
    output_of,
    wait_for,
)

PY312, PY313 = "paddlepaddle-1.0-py312.conda", "paddlepaddle-1.0-py313.conda"


def hold(gate):
    """Shell lines that announce a stage and wait there until the file exists."""
    return f'echo "==> held"\nuntil test -e {gate}; do sleep 0.1; done'


def test_a_build_ends_with_the_install_line(toy):
    result = toy.build()
    assert_succeeds(result)
    last_line = result.stdout.splitlines()[-1]
    assert last_line == f"conda install -c {toy.output.as_uri()} -c conda-forge paddlepaddle"
    assert list(toy.published()) == [PY313]
    assert (toy.output / "linux-64" / PY313).stat().st_mode & 0o777 == 0o644
    assert (toy.output / "noarch/repodata.json").exists()


def test_a_filter_that_leaves_one_config_builds_it(toy):
    assert_succeeds(toy.run("--filter", "linux_64*3.12*", "--output-id", "paddle*"))
    assert list(toy.published()) == [PY312]


def test_a_package_that_fails_its_tests_replaces_nothing(toy):
    assert_succeeds(toy.build())
    before = toy.published()
    toy.write_recipe(script='touch "$PREFIX/new"', test="echo 'E   assert 1 == 2'; false")
    assert_fails(toy.build(), "the test stage failed", "E   assert 1 == 2", "nothing was published")
    assert toy.published() == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_untested_package_is_not_published_and_the_next_run_heals(toy, tmp_path, number):
    toy.write_recipe(test=hold(tmp_path / "go"))
    with toy.start() as process:
        wait_for(process, "held")
        assert list(toy.output.glob(f"{STATE}/*/linux-64/*.conda"))
        process.send_signal(number)
        rest = process.stdout.read()
    if number != signal.SIGKILL:
        assert process.returncode == 1
        assert "error: interrupted. The same command resumes." in rest
    assert toy.published() == {}
    (tmp_path / "go").touch()
    assert_succeeds(toy.build())
    assert list(toy.published()) == [PY313]


def test_two_runs_at_once_both_publish(toy, tmp_path):
    toy.write_recipe(script=hold(tmp_path / "go"))
    with toy.start() as first:
        wait_for(first, "held")
        with toy.start("--python", "3.12") as second:
            wait_for(second, "Waiting for another run")
            (tmp_path / "go").touch()
            assert (first.wait(), second.wait()) == (0, 0)
    assert sorted(toy.published()) == [PY312, PY313]


def test_a_rehearsals_package_never_enters_a_channel(tmp_path):
    with pytest.raises(Failure, match="is not Paddle"):
        publish(tmp_path / "linux-riscv64/paddlepaddle-3.3.1-rehearsal_0.conda", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "script",
    ["head -c 9000000 /dev/zero > filler", "yes $(seq 300) | head -c 9000000"],
    ids=["files", "log"],
)
def test_a_full_disk_is_named(toy, script):
    toy.write_recipe(script=script)
    toy.output.mkdir()
    small_disk = mounted(f"mount -t tmpfs -o size=2m none {toy.output}")
    assert_fails(toy.build(prefix=small_disk), "The disk is full. Free space")


def test_debug_prints_a_command_that_enters_the_unbuilt_sources(toy):
    result = toy.build("--debug")
    assert_succeeds(result)
    assert toy.published() == {}
    shell = shlex.split(result.stdout.splitlines()[-1])
    commands = 'cat greeting; echo "version $PKG_VERSION"; exit\n'
    session = output_of(*shell, input=commands, env={"SHELL": "/bin/bash", "HOME": os.devnull})
    assert "hello" in session
    assert "version 1.0" in session


def test_builds_for_two_platforms_at_once_each_keep_their_own_packages(toy, own_cache, tmp_path):
    """Like _openmp_mutex, `twin` has one name on both platforms, and so one folder in a cache."""
    for subdir in ("linux-64", "linux-aarch64"):
        add_package(toy.dependencies, "twin", files={"platform": subdir}, subdir=subdir)
    add_package(toy.dependencies, "sysroot_linux-aarch64", "2.28", files={"a/sysroot/b": ""})
    qemu = debian.qemu("aarch64").parents[2]
    (own_cache / qemu.name).symlink_to(qemu)
    toy.env["RATTLER_CACHE_DIR"] = tmp_path / "rattler"
    # The real recipes read licences from the cache in the same way, while they build.
    script = f"""
        if [[ $target_platform == linux-64 ]]; then {hold(tmp_path / "go")}; fi
        cached=$(grep -oP '"extracted_package_dir": "\\K[^"]+' "$PREFIX"/conda-meta/twin-*)
        grep -x "$target_platform" "$cached/platform"
        grep -x "$target_platform" "$PREFIX/platform"
    """
    toy.write_recipe(script, requirements={"host": ["twin"]})
    with hosting(toy.dependencies) as channel:
        toy.use_channel(channel.url)
        with toy.start() as first:
            wait_for(first, "held")
            assert_succeeds(toy.run("linux_aarch64"))
            (tmp_path / "go").touch()
            assert first.wait() == 0, first.stdout.read()
        assert_succeeds(toy.build())
    # A build that runs alone finds its package in the cache.
    assert channel.requests.count("/linux-64/twin-1-0.conda") == 1
