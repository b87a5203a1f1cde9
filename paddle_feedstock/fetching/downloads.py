"""Download one source, and give it its name only once its hash is right."""

import shutil
import time
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

import requests
from requests.auth import HTTPBasicAuth

from ..toolbox.messages import Failure
from ..toolbox.storage import emptied, locked, scratch_folder, sha256
from . import tools
from .catalog import Source
from .faults import Absent, Busy, CutOff, Refused, Unreachable, Untrusted, WrongHash, pips_fault

ATTEMPTS = 3
TIMEOUT_SECONDS = 10


def mirrored(name: str, mirror: str) -> str:
    return f"{mirror.rstrip('/')}/{name}"


def fault_of(error: requests.RequestException, host: str) -> Failure:
    if error.response is not None:
        status = error.response.status_code
        kind = Refused if status in (401, 403, 407) else Absent if status in (404, 410) else Busy
        return kind(f"{kind.verb} {host} (HTTP {status})")
    if isinstance(error, requests.exceptions.SSLError):
        return Untrusted(f"{Untrusted.verb} {host}")
    return Unreachable(f"{Unreachable.verb} {host} ({type(error).__name__})")


def try_download(url: str, target: Path) -> None:
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    user, _, password = map(unquote_to_bytes, login.partition(":"))
    # A server that compresses may label a .tar.gz so that it is unpacked on the way.
    headers = {"Accept-Encoding": "identity"}
    # requests would encode a str as Latin-1, so the login is passed as bytes.
    auth = HTTPBasicAuth(user, password) if login else None
    try:
        reply = requests.get(url, headers=headers, auth=auth, stream=True, timeout=TIMEOUT_SECONDS)
        reply.raise_for_status()
    except requests.RequestException as error:
        raise fault_of(error, host) from None
    try:
        with reply, target.open("wb") as stream:
            stream.writelines(reply.iter_content(2**16))
    except requests.RequestException:
        target.unlink()
        raise CutOff(f"{CutOff.verb} {host}") from None


def download(url: str, target: Path) -> None:
    for attempt in range(1, ATTEMPTS):
        try:
            return try_download(url, target)
        except (Busy, CutOff, Unreachable):
            time.sleep(attempt)
    return try_download(url, target)


def download_wheel(name: str, folder: Path) -> Path:
    project, version, python_tag, _, platform_tag = Path(name).stem.split("-")
    tags = ["--python-version", python_tag.removeprefix("cp"), "--platform", platform_tag]
    # pip takes an index that fails for an empty one, and says otherwise only in its log.
    with scratch_folder() as scratch:
        (log := scratch / "pip.log").touch()
        options = ["--no-deps", *tags, "--dest", str(folder), "--log", str(log)]
        try:
            tools.pip("download", *options, f"{project}=={version}")
        except Failure as error:
            text = log.read_text(encoding="utf-8", errors="replace")
            raise pips_fault(text, str(error).splitlines()[-1]) from None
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
        try:
            partial_file = retrieve(source, scratch, mirror)
            check_hash(partial_file, source)
            target.parent.mkdir(parents=True, exist_ok=True)
            partial_file.replace(target)
        finally:
            shutil.rmtree(scratch)
    return target
