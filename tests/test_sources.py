"""Downloads, sources folders and mirrors."""

import hashlib
import re
import shutil
import threading
import time

import pytest

from paddle_feedstock import RECIPE, sources
from paddle_feedstock.system import Failure, sha256
from support import assert_fails, assert_succeeds, feedstock, hosting, isolated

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
    return sources.Source("a.tar.gz", hashlib.sha256(CONTENT).hexdigest(), f"{host.url}/a.tar.gz")


def test_a_download_is_retried_and_then_kept(source, host, tmp_path):
    host.faults += [unavailable, cut_short]
    assert sources.fetch(source, tmp_path).read_bytes() == CONTENT
    sources.fetch(source, tmp_path)
    assert len(host.requests) == 3


def test_a_download_that_keeps_failing_leaves_no_file(source, host, tmp_path):
    host.faults += [cut_short, cut_short, unavailable]
    with pytest.raises(Failure, match=r"cannot be reached at 127.0.0.1:\d+ \(HTTP 503\)"):
        sources.fetch(source, tmp_path)
    assert not (tmp_path / source.name).exists()


def test_a_damaged_copy_is_replaced(source, tmp_path):
    (tmp_path / source.name).write_bytes(CONTENT[:-1])
    assert sources.fetch(source, tmp_path).read_bytes() == CONTENT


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
    recipes = (RECIPE / "recipe.yaml").read_text() + (RECIPE / "from-wheel.yaml").read_text()
    wanted = sources.listed_anywhere()
    assert [source.sha256 for source in wanted] == re.findall(r"sha256: (\w+)", recipes)
    assert [s.name.split("-")[2] for s in wanted if not s.url] == ["cp311", "cp312", "cp313"]


@pytest.fixture
def mirror(toy, tmp_path):
    """A mirror of the toy's tarball, and of small files in place of the three wheels."""
    with hosting(tmp_path / "mirror") as server:
        tarball = server.folder / "sources.invalid/toy.tar.gz"
        tarball.parent.mkdir()
        shutil.copy(toy.tarball, tarball)
        toy.write_recipe(url="https://sources.invalid/toy.tar.gz")
        recipe = toy.root / "recipe/from-wheel.yaml"
        (server.folder / "wheels").mkdir()
        for wheel in (source for source in sources.listed_anywhere() if not source.url):
            (file := server.folder / wheel.name).write_text(wheel.name)
            recipe.write_text(recipe.read_text().replace(wheel.sha256, sha256(file)))
        yield server


def test_a_fetched_folder_builds_with_no_network(toy, mirror, tmp_path):
    folder = tmp_path / "my sources"
    result = feedstock("fetch", folder, "--mirror", mirror.url, root=toy.root, env=toy.env)
    assert_succeeds(result)
    assert len(list(folder.glob("wheels/*.whl"))) == 3
    assert_succeeds(toy.build("--sources", folder, prefix=isolated()))
    assert toy.published()

    (folder / "sources.invalid/toy.tar.gz").write_text("damaged")
    assert_fails(toy.build("--sources", folder, prefix=isolated()), "has sha256", "fetch it again")


def test_fetch_names_what_is_missing_and_keeps_the_rest(toy, mirror, tmp_path):
    (absent := next(mirror.folder.glob("wheels/*cp312*"))).unlink()
    folder = tmp_path / "sources"
    result = feedstock("fetch", folder, "--mirror", mirror.url, root=toy.root, env=toy.env)
    assert_fails(result, "HTTP 404", absent.name)
    assert len(list(folder.glob("wheels/*.whl"))) == 2


def test_a_build_from_a_mirror_never_asks_the_source_host(toy, tmp_path):
    with hosting(tmp_path / "mirror") as server:
        (server.folder / toy.source_name).parent.mkdir()
        shutil.copy(toy.tarball, server.folder / toy.source_name)
        assert_succeeds(toy.build("--sources", f"{server.url}/"))
    assert server.requests == [f"/{toy.source_name}"]
    assert toy.host.requests == []
