"""The driver installs its own tools, once, however the first attempt ends."""

import pytest

from paddle_feedstock import tools
from support import assert_fails, assert_succeeds, isolated, wait_for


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
