"""Reaching conda-forge only through a mirror, which may want a password."""

import json
import shutil
import socket

import pytest
import rattler
import requests

from guarded_mirror import NO_OTHER_HOST, assert_no_secret, guarded, with_password, with_token
from paddle_feedstock.fetching import mirrors, tools
from paddle_feedstock.toolbox.messages import Failure
from support import (
    add_package,
    assert_succeeds,
    build_locally,
)

BASE = "http://127.0.0.1:1/base"
USUAL = rattler.Channel("conda-forge").base_url


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_CONFIG_HOME", "PIXI_HOME", "CONDARC", "CONDA_PREFIX", mirrors.VARIABLE):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".condarc", f"channel_alias: {BASE}/"),
        (".condarc", f"\ufeff\r\ncustom_channels:\r\n  conda-forge: {BASE}\r\n"),
        (".condarc", f"channels: [defaults, '{BASE}/conda-forge/']"),
        (".condarc", f"channel_alias: http://other\ncustom_channels: {{conda-forge: '{BASE}'}}"),
        (".config/conda/condarc.d/site.yml", "channel_alias: ${MIRROR_BASE}"),
        (".condarc", f"custom_channels:\n  conda-forge: ['{BASE}']"),
        (".condarc", f"channel_alias: null\nchannels: ['{BASE}/conda-forge']"),
        (".condarc", f"custom_channels: {{conda-forge: ~}}\nchannel_alias: {BASE}"),
        (".condarc", f"custom_multichannels: {{conda-forge: [main]}}\nchannel_alias: {BASE}"),
        (".mambarc", f"mirrored_channels:\n  conda-forge:\nchannel_alias: {BASE}"),
        (".mambarc", f"mirrored_channels: {{conda-forge: []}}\nchannel_alias: {BASE}"),
        (".mambarc", f"mirrored_channels:\n  conda-forge:\n    - {BASE}/conda-forge"),
        (".pixi/config.toml", f'[mirrors]\n"{USUAL[:-1]}" = ["{BASE}/conda-forge"]'),
        (".config/pixi/config.toml", f'[mirrors]\n"{USUAL[:-12]}" = ["{BASE}"]'),
    ],
    ids=range(14),
)
def test_each_tools_settings_are_honoured(home, monkeypatch, file, text):
    monkeypatch.setenv("MIRROR_BASE", BASE)
    (home / file).parent.mkdir(parents=True, exist_ok=True)
    (home / file).write_text(text)
    assert mirrors.address("conda-forge") == f"{BASE}/conda-forge"
    monkeypatch.setenv(mirrors.VARIABLE, "http://127.0.0.1:2/chosen")
    assert mirrors.address("conda-forge") == "http://127.0.0.1:2/chosen"


@pytest.mark.parametrize("file", [".condarc", ".pixi/config.toml"])
def test_broken_settings_are_named(home, file):
    (home / file).parent.mkdir(exist_ok=True)
    (home / file).write_text("a: [\n\tb")
    with pytest.raises(Failure, match=r"(?s)(condarc|pixi).*Correct it"):
        mirrors.address("conda-forge")


@pytest.mark.parametrize("secret", [with_password, with_token])
def test_the_drivers_own_tools_come_from_the_mirror(toy, tmp_path, own_cache, secret):
    for name, version in (pin.split("=") for pin in tools.PROGRAMS["build"]):
        add_package(tmp_path / "mirror", name, version, "mirrored")
    next(own_cache.glob("build-tools-*")).unlink()
    env = {**NO_OTHER_HOST, "RATTLER_CACHE_DIR": tmp_path / "rattler"}
    with guarded(tmp_path / "mirror") as url:
        toy.build("--check", "--channel-mirror", secret(url), env=env)
    (record,) = own_cache.glob("build-tools-*/conda-meta/rattler-build-*-mirrored.json")
    assert json.loads(record.read_text())["url"].startswith(f"{url}/")


def test_a_proxy_that_stalls_ends_in_a_message(monkeypatch):
    monkeypatch.setattr(mirrors, "PATIENCE_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(Failure, match=r"(?s)no answer came.*HTTPS_PROXY"):
            tools.solve(["zlib"], ["https://mirror.invalid/conda-forge"])


def relay(request):
    """Answer with conda-forge's file, as a caching mirror would."""
    headers = {"Accept-Encoding": "identity"}
    with requests.get(USUAL + request.path.lstrip("/"), headers=headers, stream=True) as reply:
        request.send_response(reply.status_code)
        request.end_headers()
        shutil.copyfileobj(reply.raw, request.wfile)


@pytest.mark.heavy
def test_the_real_repack_builds_with_only_a_mirror(tmp_path, own_cache):
    output, wheel = tmp_path / "output", tmp_path / "sources/wheels"
    tools.pip("download", "--no-deps", "--python-version=3.10", "-d", wheel, "paddlepaddle==3.3.1")
    next(own_cache.glob("build-tools-*")).unlink()
    with guarded(tmp_path, relay) as url:
        result = build_locally(
            *("linux_64", "--from-wheel", "--python", "3.10", "--sources", wheel.parent),
            *("--output-dir", output, "--channel-mirror", with_password(url)),
            env={**NO_OTHER_HOST, "PADDLE_FEEDSTOCK_CACHE": own_cache},
        )
    assert_succeeds(result, "Installing the build-tools", "repack_py310")
    assert_no_secret(result, output, tmp_path)
