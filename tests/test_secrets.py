"""A password or a token in any URL works, and reaches no screen, log, report or package."""

import random
import shutil
import string
import sys
from urllib.parse import quote, unquote, urlsplit

import pytest

from guarded_mirror import (
    MARK,
    NO_OTHER_HOST,
    PASSWORD,
    assert_no_secret,
    guarded,
    with_password,
    with_token,
)
from paddle_feedstock import FEEDSTOCK
from paddle_feedstock.fetching import debian, mirrors
from paddle_feedstock.toolbox import urls
from paddle_feedstock.toolbox.messages import Failure, explain
from support import add_package, assert_fails, assert_succeeds, feedstock, isolated, output_of

ALPHABET = [*string.punctuation.replace("%", ""), *"aZ09é€", "%zz", "//", "12"]


def generated_passwords():
    choose = random.Random(0).choices
    return [MARK.join("".join(choose(ALPHABET, k=n % 4)) for _ in range(3)) for n in range(3000)]


@pytest.mark.parametrize("place", ["mirror.example/a", "mirror:8080/a", "[::1]/a", "10.0.0.1"])
def test_any_password_is_read_whole_or_refused_and_is_never_shown(place):
    refused = 0
    for password in generated_passwords():
        url = f"https://me:{password}@{place}"
        assert urls.redacted(f"see {url} and") == f"see https://{place} and"
        try:
            escaped = urls.normalized(url)
        except ValueError as error:
            assert "%2F" in str(error) and MARK not in str(error)
            refused += 1
            escaped = urls.normalized(url.replace(password, quote(password, safe="")))
        assert escaped.endswith(f"@{place}")
        assert unquote(urlsplit(escaped).password) == password
        assert urls.normalized(escaped) == escaped
    assert 0 < refused < 300


@pytest.mark.parametrize(
    "url", ["https://mirror.example/a@main/b", "http://me:pw@127.0.0.1:80/paddle@3.3.1/a.whl"]
)
def test_an_at_sign_in_the_path_is_no_login(url):
    assert urls.normalized(url) == url


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("(https://a.example/x/t/tk-1/y)", "(https://a.example/x/y)"),
        ("http://a/b,http://me:pw@c/t/tk/d", "http://a/b,http://c/d"),
        ("redis://pw@cache:6379", "redis://cache:6379"),
        ("https://a/b.whl?X-Signature=1 is", "https://a/b.whl is"),
        ("file:///home/t/out a@b.example", "file:///home/t/out a@b.example"),
    ],
)
def test_only_secrets_are_taken_out_of_text(text, shown):
    assert urls.redacted(text) == shown


@pytest.mark.parametrize(
    ("way", "secret"),
    [
        ("option", with_password),
        ("config", lambda url: with_password(url, quote(PASSWORD, safe=""))),
        ("condarc", with_token),
    ],
)
def test_a_build_has_only_a_guarded_mirror(toy, tmp_path, own_cache, way, secret):
    name = f"only-here-{way}"
    add_package(tmp_path / "mirror/conda-forge", name)
    toy.write_recipe(
        script=f'test -f "$PREFIX/share/{name}"',
        test=f'test -f "$PREFIX/share/{name}"',
        requirements={"host": [name], "run": [name]},
    )
    env = {**NO_OTHER_HOST, "RATTLER_CACHE_DIR": tmp_path / "rattler", "CONDARC": tmp_path / "rc"}
    with guarded(tmp_path / "mirror") as url:
        address = f"{secret(url)}/conda-forge"
        toy.use_channel(address if way == "config" else "conda-forge")
        if way == "condarc":
            env["CONDARC"].write_text(f"channel_alias: {secret(url)}")
        result = toy.build(*["--channel-mirror", address] * (way == "option"), env=env)
    assert_succeeds(result)
    assert ("password or token is left out" in result.stdout) == (way != "config")
    assert_no_secret(result, toy.output, tmp_path)
    assert not list(own_cache.glob("credentials-*"))


@pytest.mark.parametrize("secret", [with_password, with_token])
def test_a_wrong_secret_is_called_that_and_not_shown(toy, tmp_path, secret):
    toy.use_channel("conda-forge")
    toy.write_recipe(requirements={"host": ["zlib"]})
    with guarded(tmp_path) as url:
        wrong = secret(url).replace(MARK, f"{MARK}x")
        result = toy.build("--sources", wrong, env={mirrors.VARIABLE: f"{wrong}/conda-forge"})
    assert_fails(result, f"cannot read {url}", "A source was refused")
    assert result.stdout.count("password or token") == 2
    assert "network" not in result.stdout
    assert_no_secret(result, toy.output, tmp_path)


def test_conda_gets_the_users_own_logins_whatever_the_order_of_their_keys(tmp_path):
    (file := tmp_path / "logins.json").write_text(
        '{"mirror.invalid": {"BasicHTTP": {"password": "pw", "username": "me"}}}'
    )
    script = (
        "import netrc; from paddle_feedstock.fetching import credentials; credentials.known(); "
        "print(netrc.netrc(credentials.for_conda()[0].partition('=')[2]).hosts['mirror.invalid'])"
    )
    login = output_of(sys.executable, "-c", script, cwd=FEEDSTOCK, env={"RATTLER_AUTH_FILE": file})
    assert login.startswith("('me', ") and login.endswith(", 'pw')\n")


def test_a_tool_that_cannot_keep_a_token_secret_is_refused(toy):
    with guarded(toy.dependencies) as url:
        toy.use_channel(with_token(url))
        result = toy.build("--check", "--tool", "conda-build")
    assert_fails(result, "would write the channel's token into the package")


@pytest.mark.parametrize("secret", [with_password, with_token])
def test_sources_come_from_a_guarded_mirror(toy, tmp_path, secret):
    (copy := tmp_path / "mirror" / toy.source_name).parent.mkdir(parents=True)
    shutil.copy(toy.tarball, copy)
    with guarded(tmp_path / "mirror") as url:
        result = toy.build("--sources", secret(url))
    assert_succeeds(result)
    assert_no_secret(result, toy.output, tmp_path)


@pytest.mark.parametrize("secret", [with_password, with_token])
def test_apt_gets_a_debian_mirrors_secret_and_does_not_show_it(tmp_path, monkeypatch, secret):
    with guarded(tmp_path) as url:
        for mark, cure in ((MARK, "may lack the file"), (f"{MARK}x", "password or token")):
            monkeypatch.setenv("DEBIAN_MIRROR", secret(url).replace(MARK, mark))
            with pytest.raises(Failure, match=cure) as failure:
                debian.unpack(tmp_path / "root", "trixie", "amd64", ["hello"])
            assert url in explain(failure.value)
            assert MARK not in explain(failure.value)


@pytest.mark.parametrize(
    "command",
    [
        f"build --wheel URL/a.whl?signature={MARK} --sha256 {'0' * 64}",
        "fetch FOLDER --mirror URL",
        "bump 9.9.9 --mirror URL",
        "retest URL/a.conda",
        "build linux_64 --tool URL",
        "build linux_64 URL",
        "build linux_64 --channel-mirror xURL",
    ],
)
def test_no_commands_failure_shows_the_url_as_it_was_given(command, checkout, tmp_path, own_cache):
    with guarded(tmp_path, password="another") as url:
        given = with_password(f"{url}/t/x{MARK}")
        words = [w.replace("URL", given).replace("FOLDER", "folder") for w in command.split()]
        result = feedstock(*words, root=checkout, env={"PADDLE_FEEDSTOCK_CACHE": own_cache})
    assert result.returncode in (1, 2)
    assert "error: " in result.stdout
    assert "Traceback" not in result.stdout
    assert MARK not in result.stdout


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".condarc", f"channel_alias: http://me:{MARK}@[mirror"),
        (".condarc", f"channel_alias: me:{MARK}@mirror.invalid"),
        (".condarc", f"channel_alias: http://mirror.invalid/?token={MARK}"),
        (".condarc", "custom_channels:\n  conda-forge:\N{NO-BREAK SPACE}http://mirror.invalid"),
        (".condarc", f"channels: [http://me:{MARK}]]@mirror.invalid"),
        (
            ".pixi/config.toml",
            f'[mirrors]\n"https://a" = ["http://me:{MARK}/ x@b"]',
        ),
    ],
)
def test_a_setting_that_cannot_be_read_is_named_and_not_quoted(
    toy, tmp_path, own_cache, file, text
):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text(text)
    toy.use_channel("conda-forge")
    result = toy.build("--check", prefix=isolated(), env={"HOME": tmp_path})
    assert_fails(result, file.split("/")[0][1:], "Correct it")
    assert MARK not in result.stdout
