"""Get the recipes' sources into a folder, checked by hash, and serve them to the build."""

import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import requests

from .plan import Plan
from .system import Failure, emptied, locked, run, sha256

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


def name_for(url: str) -> str:
    return url.split("://", 1)[1]


def download(url: str, target: Path) -> None:
    for attempt in range(1, ATTEMPTS + 1):
        try:
            with requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
                response.raise_for_status()
                with target.open("wb") as stream:
                    stream.writelines(response.iter_content(2**16))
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
        run([*pip, *tags, "--dest", folder, f"{project}=={version}"])
    except Failure as error:
        raise Failure(f"cannot be had from pip ({str(error).splitlines()[-1]})") from None
    return next(folder.glob("*.whl"))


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
        url = f"{mirror.rstrip('/')}/{source.name}" if mirror else source.url
        if url:
            download(url, partial_file := scratch / "download")
        else:
            partial_file = download_wheel(source.name, scratch)
        check_hash(partial_file, source)
        target.parent.mkdir(parents=True, exist_ok=True)
        partial_file.replace(target)
        scratch.rmdir()
    return target


def collect(
    sources: Iterable[Source], folder: Path, mirror: str | None, offline: bool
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

    wanted = list(sources)
    failed: dict[str, list[str]] = {}
    with ThreadPoolExecutor(len(wanted)) as pool:
        for source, why in zip(wanted, pool.map(reason, wanted), strict=True):
            if why:
                failed.setdefault(why, []).append(source.name)
    return [describe(why, names) for why, names in failed.items()]


def describe(reason: str, names: list[str]) -> str:
    cure = (
        "If the file is damaged, fetch it again. If upstream changed it, review it, then the recipe."
        if "sha256" in reason
        else "Run `python -m paddle_feedstock fetch DIR` where there is access; pass --sources DIR."
    )
    return "\n".join([f"A source {reason}:", *(f"  {name}" for name in names), cure])


def collect_for(plan: Plan) -> list[str]:
    return collect(listed(plan), plan.source_folder, plan.sources, plan.is_offline)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def served(folder: Path, handler: type[QuietHandler] = QuietHandler) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def mirror_config(plan: Plan) -> Iterator[Path]:
    """Point rattler-build at the checked copies. Its mirrors cannot be file:// URLs."""
    hosts = {urlsplit(source.url).netloc for source in listed(plan) if source.url}
    with served(plan.source_folder) as url, tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch) / "mirrors.toml"
        lines = [f'"https://{host}" = ["{url}/{host}"]' for host in sorted(hosts)]
        config.write_text("\n".join(["[mirrors]", *lines]))
        yield config
