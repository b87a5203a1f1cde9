"""Reaching conda-forge only through a mirror, which may want a password."""

import base64
import json
import shutil
import socket
from contextlib import contextmanager

import pytest
import rattler
import requests
from rattler.package_streaming import extract

from paddle_feedstock.fetching import mirrors, sources, tools
from paddle_feedstock.toolbox.messages import Failure
from support import (
    add_package,
    assert_fails,
    assert_succeeds,
    build_locally,
    contents,
)

BASE = "http://127.0.0.1:1/base"
USUAL = rattler.Channel("conda-forge").base_url
PASSWORD, TOKEN = "s3cr3t-p@ss", "tk-0123456789-abcdefghij"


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
        (".mambarc", f"mirrored_channels:\n  conda-forge:\n    - {BASE}/conda-forge"),
        (".pixi/config.toml", f'[mirrors]\n"{USUAL[:-1]}" = ["{BASE}/conda-forge"]'),
        (".config/pixi/config.toml", f'[mirrors]\n"{USUAL[:-12]}" = ["{BASE}"]'),
    ],
    ids=range(8),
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


@contextmanager
def guarded(folder, answer=sources.QuietHandler.do_GET):
    """A mirror that wants the password or the token."""
    login = "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()

    class Handler(sources.QuietHandler):
        def do_GET(self):
            path, self.path = self.path, self.path.removeprefix(f"/t/{TOKEN}")
            if path == self.path and self.headers["Authorization"] != login:
                return self.send_error(401)
            return answer(self)

    with sources.served(folder, Handler) as url:
        yield url


def with_password(url):
    return url.replace("//", f"//me:{PASSWORD.replace('@', '%40')}@")


def assert_no_secret(result, output, tmp_path):
    (package,) = output.glob("linux-64/*.conda")
    extract(package, tmp_path / "package")
    files = contents(output / "logs") | contents(tmp_path / "package/info")
    for content in (result.stdout.encode(), *files.values()):
        assert b"s3cr3t" not in content
        assert TOKEN.encode() not in content


# Nothing listens here, so whatever does not go to the mirror fails.
NO_OTHER_HOST = {"HTTPS_PROXY": "http://127.0.0.1:1", "NO_PROXY": "127.0.0.1"}


@pytest.mark.parametrize("way", ["option", "condarc", "config"])
def test_a_build_has_only_a_mirror_and_its_secret_reaches_no_file(toy, tmp_path, own_cache, way):
    name = f"only-here-{way}"
    add_package(tmp_path / "mirror/conda-forge", name)
    toy.write_recipe(
        script=f'test -f "$PREFIX/share/{name}"',
        test=f'test -f "$PREFIX/share/{name}"',
        requirements={"host": [name], "run": [name]},
    )
    env = {**NO_OTHER_HOST, "RATTLER_CACHE_DIR": tmp_path / "rattler", "CONDARC": tmp_path / "rc"}
    with guarded(tmp_path / "mirror") as url:
        address = f"{with_password(url)}/conda-forge"
        toy.use_channel(address if way == "config" else "conda-forge")
        if way == "condarc":
            env["CONDARC"].write_text(f"channel_alias: {url}/t/{TOKEN}")
        result = toy.build(*["--channel-mirror", address] * (way == "option"), env=env)
    assert_succeeds(result)
    assert_no_secret(result, toy.output, tmp_path)
    assert not list(own_cache.glob("credentials-*"))


def test_the_drivers_own_tools_come_from_the_mirror(toy, tmp_path, own_cache):
    for name, version in (pin.split("=") for pin in tools.PROGRAMS["build"]):
        add_package(tmp_path / "mirror", name, version, "mirrored")
    next(own_cache.glob("build-tools-*")).unlink()
    env = {**NO_OTHER_HOST, "RATTLER_CACHE_DIR": tmp_path / "rattler"}
    with guarded(tmp_path / "mirror") as url:
        toy.build("--check", "--channel-mirror", with_password(url), env=env)
    (record,) = own_cache.glob("build-tools-*/conda-meta/rattler-build-*-mirrored.json")
    assert json.loads(record.read_text())["url"].startswith(f"{url}/")


def test_a_proxy_that_stalls_ends_in_a_message(monkeypatch):
    monkeypatch.setattr(mirrors, "PATIENCE_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(Failure, match=r"(?s)no answer came.*HTTPS_PROXY"):
            tools.solve(["zlib"], ["https://mirror.invalid/conda-forge"])


def test_a_wrong_password_is_reported_without_it(toy, tmp_path):
    toy.use_channel("conda-forge")
    toy.write_recipe(requirements={"host": ["zlib"]})
    with guarded(tmp_path) as url:
        result = toy.build("--channel-mirror", url.replace("//", "//me:s3cr3t@"))
    assert_fails(result, f"cannot read {url}", "401")
    assert "s3cr3t" not in result.stdout + toy.last_report()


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
