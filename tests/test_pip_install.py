"""Installed with pip, the driver works from any folder."""

import sys

import pytest

from paddle_feedstock import FEEDSTOCK
from support import assert_fails, assert_succeeds, contents, output_of, run


def from_a_built_wheel(checkout):
    output_of(sys.executable, "-m", "pip", "wheel", "--wheel-dir", checkout / "dist", checkout)
    return next(checkout.glob("dist/*.whl"))


def from_a_git_url(checkout):
    git = ("git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@invalid")
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        output_of(*git, *arguments)
    return f"git+{checkout.as_uri()}"


def installed(requirement, tmp_path):
    venv, elsewhere = tmp_path / "venv", tmp_path / "elsewhere"
    elsewhere.mkdir()
    output_of(sys.executable, "-m", "venv", "--without-pip", venv)
    python = ("--python", venv / "bin/python")
    output_of(sys.executable, "-m", "pip", *python, "install", "pip", requirement)
    return lambda *arguments: run(venv / "bin/paddle-feedstock", *arguments, cwd=elsewhere)


@pytest.fixture
def checkout(checkout):
    """With the link and the ignore rules of the real one, which a build backend must cope with."""
    (checkout / "patches").symlink_to("recipe/patches")
    (checkout / ".gitignore").write_bytes((FEEDSTOCK / ".gitignore").read_bytes())
    return checkout


def test_the_installed_driver_has_the_whole_recipe(checkout, tmp_path):
    command = installed(from_a_git_url(checkout), tmp_path)
    (shipped,) = tmp_path.glob("venv/lib/*/site-packages/paddle_feedstock/_feedstock")
    assert contents(shipped / "recipe") == contents(checkout / "recipe")
    assert contents(shipped.parent / "rehearsal") == contents(
        checkout / "paddle_feedstock/rehearsal"
    )
    assert_succeeds(command("build"), "linux_riscv64_")
    assert_fails(command("bump", "9.9.9"), "Run it in a checkout", status=2)


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("route", "python"), [(from_a_built_wheel, "3.11"), (from_a_git_url, "3.12")]
)
def test_it_builds_the_repack_in_any_folder(checkout, tmp_path, route, python):
    command = installed(route(checkout), tmp_path)
    checkout.rename(tmp_path / "moved away")
    assert_succeeds(command("build", "linux_64", "--from-wheel", "--python", python))
    pattern = f"linux-64/paddlepaddle-*repack_py{python.replace('.', '')}*.conda"
    assert list((tmp_path / "elsewhere/build_artifacts").glob(pattern))
