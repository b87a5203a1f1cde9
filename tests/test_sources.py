"""Downloads, sources folders and mirrors."""

import hashlib
import re
import shutil
import threading
import time

import pytest
import requests

from paddle_feedstock import RECIPE
from paddle_feedstock.fetching import catalog, downloads, serving, sources, wheels
from paddle_feedstock.fetching.faults import Absent, Busy, Refused
from paddle_feedstock.planning import configs
from paddle_feedstock.planning.plan import Plan, all_downloads
from paddle_feedstock.toolbox.messages import Failure
from paddle_feedstock.toolbox.storage import sha256
from support import (
    GitHandler,
    assert_fails,
    assert_succeeds,
    contents,
    feedstock,
    hosting,
    isolated,
    output_of,
)

CONTENT = b"source" * 50_000


def unavailable(request):
    request.send_error(503)


def cut_short(request):
    request.send_response(200)
    request.send_header("Content-Length", str(len(CONTENT)))
    request.end_headers()
    request.wfile.write(CONTENT[:100_000])


@pytest.fixture
def source(host, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    (host.folder / "a.tar.gz").write_bytes(CONTENT)
    return catalog.Source("a.tar.gz", hashlib.sha256(CONTENT).hexdigest(), f"{host.url}/a.tar.gz")


def test_a_download_is_retried_and_then_kept(source, host, tmp_path):
    host.faults += [unavailable, cut_short]
    assert downloads.fetch(source, tmp_path).read_bytes() == CONTENT
    downloads.fetch(source, tmp_path)
    assert len(host.requests) == 3


def test_a_download_that_keeps_failing_leaves_no_file(source, host, tmp_path):
    host.faults += [cut_short, cut_short, unavailable]
    with pytest.raises(Failure, match=r"could not be served by 127.0.0.1:\d+ \(HTTP 503\)"):
        downloads.fetch(source, tmp_path)
    assert not [path for path in tmp_path.glob(".partial/**/*") if path.is_file()]
    assert not (tmp_path / source.name).exists()


@pytest.mark.parametrize(
    ("fault", "reason", "cure"),
    [
        (lambda request: request.send_error(401), "was refused by", "password or token"),
        (lambda request: request.send_error(404), "is not on", "may lack the file"),
        (unavailable, "could not be served", "again later"),
        (cut_short, "cut off half-way", "Run the same command again"),
        (lambda request: request.send_error(200), "has sha256", "fetch it again"),
    ],
)
def test_each_fault_has_its_own_cure_and_leaves_nothing(
    source, host, tmp_path, fault, reason, cure
):
    host.faults += [fault] * 3
    (problem,) = sources.collect([source], tmp_path / "sources", None, offline=False)
    assert reason in problem
    assert cure in problem
    assert "where there is access" not in problem
    assert not any(contents(tmp_path / "sources").values())


@pytest.mark.parametrize(("status", "fault"), [(401, Refused), (404, Absent), (500, Busy)])
def test_the_answer_of_pips_index_is_told_apart(host, tmp_path, monkeypatch, status, fault):
    host.faults += [lambda request: request.send_error(status)] * 5
    monkeypatch.setenv("PIP_INDEX_URL", host.url)
    monkeypatch.setenv("PIP_RETRIES", "0")
    with pytest.raises(fault):
        downloads.download_wheel("paddlepaddle-9.9.9-cp313-cp313-linux_x86_64.whl", tmp_path)


def test_a_damaged_copy_is_replaced(source, tmp_path):
    (tmp_path / source.name).write_bytes(CONTENT[:-1])
    assert downloads.fetch(source, tmp_path).read_bytes() == CONTENT


def test_a_mirrors_password_is_in_no_message(source, host, tmp_path):
    mirror = host.url.replace("//", "//user:secret@") + "/absent"
    (problem,) = sources.collect([source], tmp_path, mirror, offline=False)
    assert "HTTP 404" in problem
    assert "secret" not in problem


def test_a_killed_download_heals(toy, own_cache):
    halfway, released = threading.Event(), threading.Event()

    def stall(request):
        cut_short(request)
        halfway.set()
        released.wait(120)

    toy.host.faults.append(stall)
    with toy.start("--check"):
        assert halfway.wait(120)
    released.set()
    downloaded = own_cache / "sources" / toy.source_name
    assert not downloaded.exists()
    assert_succeeds(toy.build("--check"))
    assert sha256(downloaded) == sha256(toy.tarball)


def test_a_wrong_hash_is_reported_with_both_values(toy):
    expected = sha256(toy.tarball)
    toy.tarball.write_bytes(b"<html>Please sign in</html>")
    assert_fails(toy.build(), f"has sha256 {sha256(toy.tarball)}, but the recipe says {expected}")


def test_every_source_of_both_recipes_is_collected():
    recipes = (RECIPE / "recipe.yaml").read_text() + (RECIPE / wheels.TABLE).read_text()
    wanted = all_downloads()
    assert [source.sha256 for source in wanted] == re.findall(r": ([0-9a-f]{64})", recipes)
    assert [s.name.split("-")[2] for s in wanted if not s.url] == [
        "cp310",
        "cp311",
        "cp312",
        "cp313",
    ] * 2


@pytest.fixture
def mirror(toy, tmp_path):
    """A mirror of the toy's tarball, and of small files in place of the wheels."""
    with hosting(tmp_path / "mirror") as server:
        tarball = server.folder / "sources.invalid/toy.tar.gz"
        tarball.parent.mkdir()
        shutil.copy(toy.tarball, tarball)
        toy.write_recipe(url="https://sources.invalid/toy.tar.gz")
        recipe = toy.root / "recipe" / wheels.TABLE
        (server.folder / "wheels").mkdir()
        for wheel in (source for source in all_downloads() if not source.url):
            (file := server.folder / wheel.name).write_text(wheel.name)
            recipe.write_text(recipe.read_text().replace(wheel.sha256, sha256(file)))
        yield server


def test_a_fetched_folder_builds_with_no_network(toy, mirror, tmp_path):
    folder = tmp_path / "my sources"
    result = feedstock("fetch", folder, "--mirror", mirror.url, root=toy.root, env=toy.env)
    assert_succeeds(result)
    assert len(list(folder.glob("wheels/*.whl"))) == 8
    assert_succeeds(toy.build("--sources", folder, prefix=isolated()))
    assert toy.published()

    (folder / "sources.invalid/toy.tar.gz").write_text("damaged")
    assert_fails(toy.build("--sources", folder, prefix=isolated()), "has sha256", "fetch it again")


def test_fetch_names_what_is_missing_and_keeps_the_rest(toy, mirror, tmp_path):
    (absent := next(mirror.folder.glob("wheels/*cp312*"))).unlink()
    folder = tmp_path / "sources"
    result = feedstock("fetch", folder, "--mirror", mirror.url, root=toy.root, env=toy.env)
    assert_fails(result, "HTTP 404", absent.name, "may lack the file")
    assert "fetch DIR" not in result.stdout
    assert len(list(folder.glob("wheels/*.whl"))) == 7


def test_a_build_from_a_mirror_never_asks_the_source_host(toy, tmp_path):
    with hosting(tmp_path / "mirror") as server:
        (server.folder / toy.source_name).parent.mkdir()
        shutil.copy(toy.tarball, server.folder / toy.source_name)
        assert_succeeds(toy.build("--sources", f"{server.url}/"))
    assert server.requests == [f"/{toy.source_name}"]
    assert toy.host.requests == []


def test_during_a_build_only_its_sources_are_served_and_only_under_a_secret(tmp_path):
    plan = Plan(configs.find("linux_64"), tmp_path, sources=str(tmp_path))
    source = tmp_path / plan.downloads[0].name
    source.parent.mkdir(parents=True)
    for file in (source, tmp_path / "github.com/private"):
        file.write_text("content")
    with serving.mirror_config(plan.downloads, tmp_path) as config:
        assert config.parent.stat().st_mode & 0o077 == 0
        server, secret = re.search(r"(http://127[^/]*)/(\w+)/github", config.read_text()).groups()
        name = source.relative_to(tmp_path)
        paths = (f"{secret}/{name}", name, "", f"{secret}/", f"{secret}/github.com/private")
        statuses = [requests.get(f"{server}/{path}").status_code for path in paths]
    assert statuses == [200, 404, 404, 404, 404]


@pytest.fixture
def changed_archive(toy, tmp_path):
    """The toy's source is a commit's archive, whose host now serves other bytes and other files."""
    with serving.served(tmp_path / "forge", GitHandler) as url:
        project = tmp_path / "forge/project"
        git = ("git", "-C", project, "-c", "user.name=test", "-c", "user.email=test@invalid")
        output_of("git", "init", project)
        (project / "greeting").write_text("hello\n")
        output_of(*git, "add", ".")
        output_of(*git, "commit", "--no-gpg-sign", "-m", "Greet")
        commit = output_of(*git, "rev-parse", "HEAD").strip()
        output_of(*git, "commit", "--no-gpg-sign", "--allow-empty", "-m", "Later")
        archive = project / f"-/archive/{commit}.tar.gz"
        archive.parent.mkdir(parents=True)
        archive.write_text("not to be trusted")
        toy.write_recipe(url=f"{url}/project/-/archive/{commit}.tar.gz")
        yield project


def test_a_changed_archive_gives_way_to_its_commit(toy, changed_archive, own_cache, tmp_path):
    assert_succeeds(toy.build("--check"), "git has verified its commit instead")
    folder = (own_cache / "sources").rename(tmp_path / "carried")
    assert_succeeds(toy.build("--sources", folder, prefix=isolated()))
    with hosting(folder) as server:
        assert_succeeds(toy.build("--check", "--sources", server.url))

    (pack,) = folder.rglob("*.pack")
    pack.write_bytes(pack.read_bytes()[:-30])
    assert_fails(toy.build("--check", "--sources", folder), "has a damaged", pack.name)


def test_a_changed_archive_without_its_commit_is_refused(toy, changed_archive):
    shutil.rmtree(changed_archive / ".git")
    assert_fails(toy.build("--check"), "has sha256", "review the change")
