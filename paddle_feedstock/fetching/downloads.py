"""Download one source, and give it its name only once its hash is right."""

import time
from pathlib import Path
from urllib.parse import urlsplit

import requests

from ..toolbox.messages import Failure
from ..toolbox.storage import emptied, locked, sha256
from . import tools
from .catalog import Source

ATTEMPTS = 3
TIMEOUT_SECONDS = 10


class WrongHash(Failure):
    pass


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
    tags = ["--python-version", python_tag.removeprefix("cp"), "--platform", platform_tag]
    try:
        tools.pip("download", "--no-deps", *tags, "--dest", folder, f"{project}=={version}")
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
        raise WrongHash(f"has sha256 {actual}, but the recipe says {source.sha256}")


def fetch(source: Source, folder: Path, mirror: str | None = None) -> Path:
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
