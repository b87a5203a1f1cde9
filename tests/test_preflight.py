import shutil
from pathlib import Path

import pytest

from paddle_feedstock.fetching import tools
from paddle_feedstock.planning import configs, emulation, preflight
from paddle_feedstock.planning.plan import STATE, Plan
from support import (
    add_package,
    assert_fails,
    assert_succeeds,
    build_locally,
    isolated,
    mounted,
    replace_in,
)

# A new instance has no rules, whatever the host has.
NO_BINFMT = "mount -t binfmt_misc none /proc/sys/fs/binfmt_misc"
NO_NAMESPACES = "echo 0 > /proc/sys/user/max_user_namespaces"
ONE_GIB_OF_MEMORY = (
    "mount -t tmpfs none /sys/fs/cgroup && echo 1073741824 > /sys/fs/cgroup/memory.max"
)


def test_every_problem_of_a_riscv64_build_is_reported_at_once(tmp_path, own_cache):
    disk = tmp_path / "c++ disk"
    disk.mkdir()
    small_disk = f"mount -t tmpfs -o size=1m none '{disk}'"
    result = build_locally(
        *("linux_riscv64", "--output-dir", disk),
        prefix=isolated(small_disk, ONE_GIB_OF_MEMORY, NO_BINFMT, NO_NAMESPACES),
        env={"PADDLE_FEEDSTOCK_CACHE": own_cache, "RATTLER_CACHE_DIR": tmp_path / "rattler"},
    )
    assert_fails(
        result,
        *("A source cannot be reached", "Paddle/archive/refs/tags/", "libeigen", "fetch DIR"),
        *("cannot read conda-forge", "Check the network"),
        *("Nothing here runs riscv64 programs", "An administrator must run: sudo "),
        *("cannot take ' ', '+' in its path", "Choose another --output-dir"),
        *("Too little disk: 0.0 GiB", "Too little memory: 1.0 GiB"),
    )
    assert "Log: " not in result.stdout


def test_every_missing_package_of_the_real_recipe_is_named(checkout, toy, tmp_path):
    config = checkout / ".ci_support/linux_riscv64_.yaml"
    replace_in(config, "- conda-forge\n", f"- {toy.dependencies.as_uri()}\n")
    arguments = ("linux_riscv64", "--check", "--sources", tmp_path / "empty")
    result = build_locally(*arguments, root=checkout, env=toy.env, prefix=isolated())
    assert_fails(result)
    lacks = {line.split()[3]: line for line in result.stdout.splitlines() if " lacks " in line}
    for name in ("gxx_linux-riscv64 15", "sysroot_linux-riscv64 2.39", "cross-python", "cmake"):
        assert name in lacks["build"]
    for name in ("(linux-riscv64)", "python 3.14", "liblapack", "numpy"):
        assert name in lacks["host"]
    assert "pytest" in lacks["test"]


def test_a_python_that_riscv64_lacks_is_named(tmp_path):
    plan = Plan(configs.find("linux_riscv64"), tmp_path, python="3.12")
    (problem,) = preflight.check_packages(plan)
    assert "conda-forge has no Python 3.12 for linux-riscv64" in problem
    assert "start at 3.14" in problem


@pytest.mark.parametrize("has_python", [False, True])
def test_a_mirror_without_the_platform_is_named_with_its_setting(toy, tmp_path, has_python):
    toy.use_channel("conda-forge")
    toy.write_recipe(requirements={"host": ["python", "numpy"]})
    mirror = tmp_path / "mirror/conda-forge"
    add_package(mirror, "python" if has_python else "other", "3.13.0", "0_cp313")
    (tmp_path / "condarc").write_text(f"channel_alias: {mirror.parent.as_uri()}\n")
    config = "linux_64" if has_python else "linux_riscv64"
    result = toy.run(config, "--check", env={"CONDARC": tmp_path / "condarc"})
    assert_fails(result, "numpy")
    named = f"packages at {mirror.as_uri()} (chosen by channel_alias in {tmp_path / 'condarc'})"
    assert (named in result.stdout) != has_python


def test_a_conflict_is_told_from_a_missing_package(toy):
    toy.use_channel("conda-forge")
    toy.write_recipe(requirements={"host": ["python 3.12.*", "python_abi 3.13.*"]})
    assert_fails(toy.build("--check"), "For the host environment", "has a conflict", "python_abi")


def test_what_only_run_exports_or_constraints_would_break_is_found(toy):
    add_package(toy.dependencies, "headers", run_exports={"weak": ["runtime >=2"]})
    add_package(toy.dependencies, "runtime", "1")
    toy.write_recipe(requirements={"host": ["headers"]})
    assert_fails(toy.build("--check"), "For the test environment", "lacks runtime >=2")
    toy.write_recipe(requirements={"run": ["runtime"], "run_constraints": ["runtime >=2"]})
    assert_fails(toy.build("--check"), "For the test environment", "has a conflict", "runtime")
    add_package(toy.dependencies, "runtime", "2")
    assert_succeeds(toy.build("--check"))


def test_check_builds_nothing(toy):
    assert_succeeds(toy.build("--check"), "Preflight passed")
    assert not toy.output.exists()


@pytest.mark.parametrize("name", ["third_party", "linux-64", "noarch", "données", "$HOME"])
def test_a_path_that_would_break_the_build_is_refused(toy, tmp_path, name):
    toy.output = tmp_path / name / "output"
    assert_fails(toy.build("--check"), "The build cannot take", "Choose another --output-dir")


def test_the_longest_path_that_preflight_takes_builds(toy, tmp_path):
    room = preflight.LONGEST_WORK_PATH - len(f"{tmp_path}//{STATE}/linux_64")
    toy.output = tmp_path / ("x" * (room + 1))
    assert_fails(toy.build("--check"), "1 bytes too long", "Choose a shorter --output-dir")
    toy.output = tmp_path / ("x" * room)
    assert_succeeds(toy.build())


def test_a_native_riscv64_build_takes_the_systems_ccache_or_says_how_to_get_it(
    monkeypatch, tmp_path
):
    monkeypatch.setattr(tools, "ON_RISCV64", True)
    plan = Plan(configs.find("linux_riscv64"), tmp_path)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path))
        (tmp_path / "sed").touch(mode=0o755)
        assert "install ccache`, or pass --no-ccache" in preflight.check_system_tools(plan)[-1]
        (tmp_path / "ccache").touch(mode=0o755)
        (lack,) = preflight.check_system_tools(plan)
        assert "apt-get install make" in lack
        assert plan.recipe_environment["PADDLE_CCACHE"] == str(tmp_path / "ccache")
    assert Path(plan.recipe_environment["PADDLE_HIGHWAY"], "include/hwy/highway.h").is_file()


def test_an_output_folder_that_is_a_file_is_left_alone(toy):
    toy.output.write_text("mine")
    assert_fails(toy.build(), f"{toy.output} is not a folder")
    assert toy.output.read_text() == "mine"


def test_a_shortage_can_be_made_a_warning(toy):
    result = toy.build("--check", prefix=mounted(ONE_GIB_OF_MEMORY))
    assert_succeeds(result, "warning: Too little memory")


def test_distcc_hosts_without_distcc_are_reported(toy):
    result = toy.build("--check", env={"DISTCC_HOSTS": "localhost", "PATH": ""})
    assert_fails(result, "distcc is not on PATH")
    result = toy.build("--check", "--no-ccache", env={"DISTCC_HOSTS": "localhost"})
    assert_fails(result, "Drop --no-ccache")


@pytest.mark.heavy
def test_the_launcher_runs_riscv64_programs():
    launcher = emulation.launcher("linux-riscv64")
    assert emulation.can_run("riscv64", launcher)
    assert not emulation.can_run("riscv64", mounted(NO_BINFMT))
    assert emulation.launcher(tools.NATIVE) == []


def test_a_checkout_without_the_kernels_builds_nothing(toy):
    shutil.rmtree(toy.root / "kernels")
    assert_fails(toy.build(), "kernels is missing, and every package needs its fixes")
    assert toy.published() == {}
