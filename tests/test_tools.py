"""The driver installs its own tools, once, however the first attempt ends."""

import sys

import pytest

from paddle_feedstock import FEEDSTOCK
from paddle_feedstock.fetching import tools
from paddle_feedstock.planning import emulation
from paddle_feedstock.rehearsal import toolchain
from support import assert_fails, assert_succeeds, isolated, mounted, run, wait_for


@pytest.mark.heavy
def test_a_killed_install_heals(toy, tmp_path):
    cache = toy.env["PADDLE_FEEDSTOCK_CACHE"] = tmp_path / "new cache"
    for group, half_written in (
        ("driver-libraries", "rattler/__init__.py"),
        ("build-tools", "bin/rattler-build"),
    ):
        with toy.start("--check") as process:
            wait_for(process, f"Installing the {group[:5]}")
        file = next(cache.glob(f"{group}-*")) / half_written
        file.parent.mkdir(exist_ok=True)
        file.write_text("cut off in the mid")
    assert_succeeds(toy.build("--check"), "Installing the build-tools")
    again = toy.build("--check", prefix=isolated())
    assert_succeeds(again)
    assert "Installing" not in again.stdout


def test_no_network_for_the_libraries_is_explained(toy, tmp_path):
    env = {"PADDLE_FEEDSTOCK_CACHE": tmp_path / "new", "PIP_RETRIES": "0"}
    assert_fails(toy.build(prefix=isolated(), env=env), "Check that this Python has pip")


def test_own_programs_take_the_place_of_those_that_cannot_be_installed(toy, own_cache, tmp_path):
    assert_succeeds(toy.build("--check"))
    next(own_cache.glob("build-tools-*")).unlink()
    env = {"RATTLER_CACHE_DIR": tmp_path / "rattler"}
    result = toy.build("--check", prefix=isolated(), env=env)
    assert_fails(result, "cannot install rattler-build", "PADDLE_FEEDSTOCK_TOOLS")
    env["PADDLE_FEEDSTOCK_TOOLS"] = tools.program("build", "rattler-build").parent
    assert_succeeds(toy.build("--check", prefix=isolated(), env=env))


@pytest.mark.parametrize("setting", ["user", "require-virtualenv"])
def test_pips_choice_of_where_to_install_does_not_stop_the_first_run(
    setting, tmp_path, monkeypatch
):
    (tmp_path / "pip.conf").write_text(f"[global]\n{setting} = true\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    install = ("install", "--target", tmp_path / "libraries", "--no-deps", "pyelftools")
    assert run(sys.executable, "-m", "pip", *install).returncode != 0
    tools.pip(*install)
    assert (tmp_path / "libraries/elftools").is_dir()


def test_a_cache_where_nothing_can_run_is_named(toy, tmp_path):
    (cache := tmp_path / "noexec").mkdir()
    noexec = mounted(f"mount -t tmpfs -o noexec none {cache}")
    result = toy.build(prefix=noexec, env={"PADDLE_FEEDSTOCK_CACHE": cache / "new"})
    assert_fails(result, "mounted noexec", "PADDLE_FEEDSTOCK_CACHE")


def test_the_newest_rattler_build_builds_and_tests(toy):
    """A board cannot have the pinned one, and takes the newest."""
    (newest,) = (r for r in tools.solve(["rattler-build"]) if r.name.normalized == "rattler-build")
    prefix = tools.environment("newest", [f"rattler-build=={newest.version}"])
    assert_succeeds(toy.build(env={"PADDLE_FEEDSTOCK_TOOLS": prefix / "bin"}))


@pytest.mark.heavy
def test_on_riscv64_the_driver_starts_with_only_python_and_pip(tmp_path):
    root = toolchain.get().sysroot
    tools.pip("install", "--target", tmp_path / "pip", "pip")
    # PATH has no compiler, and no ccache.
    variables = {"QEMU_LD_PREFIX": root, "PYTHONPATH": tmp_path / "pip", "PATH": tmp_path}
    result = run(
        *emulation.launcher("linux-riscv64"),
        *("env", *(f"{name}={value}" for name, value in variables.items())),
        *(root / "usr/bin/python3.14", "-B", FEEDSTOCK / "build-locally.py", "linux_riscv64"),
        *("--check", "--sources", tmp_path / "none"),
        env={"PADDLE_FEEDSTOCK_CACHE": tmp_path / "cache"},
    )
    assert_fails(result, "preflight found what would stop this build", "install ccache")
    (libraries,) = tmp_path.glob("cache/driver-libraries-*")
    assert "riscv64" in next(libraries.glob("py_rattler-*/WHEEL")).read_text()
