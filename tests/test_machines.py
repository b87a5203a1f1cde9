"""Machines, settings and files as people have them."""

import codecs

import pytest
from rattler.package_streaming import extract

from paddle_feedstock.planning import configs
from support import (
    add_package,
    assert_fails,
    assert_succeeds,
    build_locally,
    contents,
    hosting,
    mounted,
    output_of,
    replace_in,
)


def unpacked(toy, folder):
    (name,) = toy.published()
    extract(toy.output / "linux-64" / name, folder)
    return folder


def test_with_a_strict_umask_everyone_can_read_the_channel_and_the_package(toy, tmp_path):
    toy.write_recipe(script='touch "$PREFIX/made"')
    assert_succeeds(toy.build(prefix=["sh", "-c", 'umask 077; exec "$@"', "sh"]))
    folders = [toy.output, toy.output / "linux-64", toy.output / "noarch"]
    assert {folder.stat().st_mode & 0o777 for folder in folders} == {0o755}
    files = [*folders[1].iterdir(), *folders[2].iterdir(), unpacked(toy, tmp_path / "p") / "made"]
    assert {file.stat().st_mode & 0o777 for file in files} == {0o644}


def test_a_build_needs_no_room_in_the_temporary_folder(toy, tmp_path):
    (full := tmp_path / "full").mkdir()
    env = {"TMPDIR": full}
    toy.write_recipe(script='head -c 1000000 /dev/urandom > "$PREFIX/large"')
    assert_succeeds(toy.build(prefix=mounted(f"mount -t tmpfs -o size=4k none {full}"), env=env))


def test_rattlers_downloads_go_into_the_documented_cache(toy, own_cache):
    toy.use_channel("conda-forge")
    toy.write_recipe(requirements={"host": ["tzdata"]})
    assert_succeeds(toy.build(prefix=["env", "--unset=RATTLER_CACHE_DIR"]))
    assert list(own_cache.glob("rattler/pkgs/tzdata-*"))


def test_a_script_with_crlf_and_a_bom_runs_and_no_bytecode_ships(toy, tmp_path):
    script = toy.root / "recipe/build.sh"
    text = f"#!/bin/bash\nset -euo pipefail\n{script.read_text()}"
    script.write_bytes(codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode())
    assert_succeeds(toy.build(env={"PYTHONDONTWRITEBYTECODE": ""}))
    assert list(toy.root.glob("recipe/**/__pycache__"))
    assert not list(unpacked(toy, tmp_path / "package").rglob("__pycache__"))


def test_a_checkout_with_autocrlf_has_the_same_files(checkout, tmp_path):
    git = ("git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@invalid")
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        output_of(*git, *arguments)
    output_of("git", "clone", "-c", "core.autocrlf=true", checkout, tmp_path / "clone")
    assert contents(tmp_path / "clone/recipe") == contents(checkout / "recipe")


def test_a_config_may_have_a_scalar_crlf_and_a_bom(checkout, monkeypatch):
    config = configs.find("linux_64")
    expected = config.read()
    monkeypatch.setattr(configs, "FEEDSTOCK", checkout)
    replace_in(config.file, "c_stdlib_version:\n- '2.28'", "c_stdlib_version: '2.28'")
    config.file.write_text(config.file.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert config.read() == expected


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "lacks c_stdlib_version, channel_sources, python"),
        (b"python:\n\t- 3.13\n", "line 2 of"),
        (b"python: [3.12]\npython: [3.13]\n", 'duplicate key "python"'),
        (b"python: []\n", "has no plain value for python"),
        (b"- python\n", "does not hold `key: value` lines"),
        (b"python: caf\xe9\n", "not UTF-8"),
    ],
)
def test_a_broken_config_is_named(checkout, content, reason):
    (checkout / ".ci_support/linux_riscv64_.yaml").write_bytes(content)
    result = build_locally("linux_riscv64", root=checkout)
    assert_fails(result, "linux_riscv64_.yaml", reason)


NAMELESS = ["unshare", "--user", "--map-user=54321", "--map-group=54321", "env", "-uUSER"]


@pytest.mark.parametrize("home", ["unset", "absent", "closed"])
def test_a_user_without_a_name_or_a_home_builds(toy, tmp_path, home):
    (tmp_path / "closed").mkdir(mode=0)
    setting = "-uHOME" if home == "unset" else f"HOME={tmp_path / home / 'me'}"
    add_package(toy.dependencies, "served")
    toy.write_recipe(requirements={"host": ["served"], "run": ["served"]})
    with hosting(toy.dependencies) as server:
        toy.use_channel(server.url)
        assert_succeeds(toy.build(prefix=[*NAMELESS, "-uRATTLER_CACHE_DIR", setting]))


@pytest.mark.parametrize("home", ["unset", "closed"])
def test_without_a_home_or_a_cache_the_variable_is_named(toy, tmp_path, home):
    (tmp_path / "closed").mkdir(mode=0)
    setting = "-uHOME" if home == "unset" else f"HOME={tmp_path / home}"
    prefix = [*NAMELESS, "-uXDG_CACHE_HOME", "-uPADDLE_FEEDSTOCK_CACHE", setting]
    assert_fails(toy.build(prefix=prefix), "Set PADDLE_FEEDSTOCK_CACHE")
    assert_succeeds(toy.run(prefix=prefix), "linux_riscv64")
