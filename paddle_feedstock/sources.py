"""Get the recipes' sources into a folder, checked by hash, and serve them to the build."""

import re
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import requests

from . import RECIPE, configs
from .plan import Plan
from .system import Failure, cache, emptied, in_parallel, locked, run, say, sha256

ATTEMPTS = 3
TIMEOUT_SECONDS = 10


@dataclass(frozen=True)
class Source:
    # Its place in a sources folder or a mirror.
    name: str
    sha256: str
    # None for a wheel, which comes from pip's index.
    url: str | None = None


def listed(plan: Plan) -> list[Source]:
    return [
        Source(name_for(entry["url"]), entry["sha256"], entry["url"])
        if "url" in entry
        else Source(f"wheels/{Path(entry['path']).name}", entry["sha256"])
        for entry in plan.rendered["source"]
    ]


def listed_anywhere(recipe_folder: Path = RECIPE) -> list[Source]:
    """The sources of every config, then the wheel for every Python."""
    plans = [Plan(config, cache(), recipe_folder=recipe_folder) for config in configs.available()]
    repack = Plan(configs.find("linux_64"), cache(), from_wheel=True, recipe_folder=recipe_folder)
    minors = re.findall(rb"-cp3(\d+)-cp", repack.recipe_file.read_bytes())
    plans += [replace(repack, python=f"3.{int(minor)}") for minor in minors]
    return list(dict.fromkeys(source for plan in plans for source in listed(plan)))


def name_for(url: str) -> str:
    return url.split("://", 1)[1]


def mirrored(name: str, mirror: str) -> str:
    return f"{mirror.rstrip('/')}/{name}"


def download(url: str, target: Path) -> None:
    # A server that compresses may label a .tar.gz so that it is unpacked on the way.
    headers = {"Accept-Encoding": "identity"}
    for attempt in range(1, ATTEMPTS + 1):
        try:
            with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as reply:
                reply.raise_for_status()
                with target.open("wb") as stream:
                    stream.writelines(reply.iter_content(2**16))
            return
        except requests.RequestException as error:
            status = None if error.response is None else error.response.status_code
            if attempt == ATTEMPTS or status in (401, 403, 404):
                reason = f"HTTP {status}" if status else type(error).__name__
                host = urlsplit(url).netloc.rpartition("@")[2]
                raise Failure(f"cannot be reached at {host} ({reason})") from None
            time.sleep(attempt)


def download_wheel(name: str, folder: Path) -> Path:
    project, version, python_tag, _, platform_tag = Path(name).stem.split("-")
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary", ":all:"]
    tags = ["--python-version", python_tag.removeprefix("cp"), "--platform", platform_tag]
    try:
        run([*pip, *tags, "--retries", str(ATTEMPTS - 1), "-d", folder, f"{project}=={version}"])
    except Failure as error:
        raise Failure(f"cannot be had from pip ({str(error).splitlines()[-1]})") from None
    return next(folder.glob("*.whl"))


def retrieve(source: Source, scratch: Path, mirror: str | None) -> Path:
    url = mirrored(source.name, mirror) if mirror else source.url
    if not url:
        return download_wheel(source.name, scratch)
    download(url, scratch / "download")
    return scratch / "download"


def check_hash(path: Path, source: Source) -> None:
    if (actual := sha256(path)) != source.sha256:
        raise Failure(f"has sha256 {actual}, but the recipe says {source.sha256}")


def fetch(source: Source, folder: Path, mirror: str | None = None) -> Path:
    """A file gets its name only once it is whole and right."""
    target = folder / source.name
    with locked(folder / ".locks" / source.sha256):
        if target.exists() and sha256(target) == source.sha256:
            return target
        scratch = emptied(folder / ".partial" / source.sha256)
        partial_file = retrieve(source, scratch, mirror)
        check_hash(partial_file, source)
        target.parent.mkdir(parents=True, exist_ok=True)
        partial_file.replace(target)
        scratch.rmdir()
    return target


def collect(
    sources: Sequence[Source], folder: Path, mirror: str | None, offline: bool
) -> list[str]:
    """Return one problem for each distinct reason that sources are not in the folder."""

    def reason(source: Source) -> str | None:
        try:
            if not offline:
                fetch(source, folder, mirror)
            elif (folder / source.name).is_file():
                check_hash(folder / source.name, source)
            else:
                return f"is not in {folder}"
        except Failure as error:
            return str(error)
        return None

    failed: dict[str, list[str]] = {}
    for source, why in zip(sources, in_parallel(reason, sources), strict=True):
        if why:
            failed.setdefault(why, []).append(source.name)
    return [describe(why, names) for why, names in failed.items()]


def describe(reason: str, names: list[str]) -> str:
    cure = (
        "If the file is damaged, fetch it again. If upstream changed it, review the change."
        if "sha256" in reason
        else "Run `python -m paddle_feedstock fetch DIR` where there is access; pass --sources DIR."
    )
    return "\n".join([f"A source {reason}:", *(f"  {name}" for name in names), cure])


def collect_for(plan: Plan) -> list[str]:
    return collect(listed(plan), plan.source_folder, plan.sources, plan.is_offline)


def fetch_all(folder: Path, mirror: str | None) -> None:
    wanted = listed_anywhere()
    say(f"Collecting {len(wanted)} sources in {folder}")
    if problems := collect(wanted, folder, mirror, offline=False):
        raise Failure("\n".join(["some sources are missing. The others are kept.", *problems]))
    say("Build with --sources and this folder, or the URL that serves it.")


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def served(folder: Path, handler: type[QuietHandler] = QuietHandler) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def mirror_config(plan: Plan) -> Iterator[Path]:
    """Point rattler-build at the checked copies. Its mirrors cannot be file:// URLs."""
    origins = {urlsplit(source.url)[:2] for source in listed(plan) if source.url}
    with served(plan.source_folder) as url, tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch) / "mirrors.toml"
        lines = [f'"{scheme}://{host}" = ["{url}/{host}"]' for scheme, host in sorted(origins)]
        config.write_text("\n".join(["[mirrors]", *lines]))
        yield config
