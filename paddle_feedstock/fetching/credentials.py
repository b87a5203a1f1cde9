"""Take passwords and tokens out of channel URLs, and hand them to the tools in private files.

A URL reaches logs, reports, command lines and the package's own metadata. These files do not.
"""

import atexit
import json
import os
import re
import shutil
import tempfile
import threading
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ..toolbox import storage

TOKEN = re.compile(r"^/t/([^/]+)")
writing = threading.Lock()


@cache
def folder() -> Path:
    storage.cache().mkdir(parents=True, exist_ok=True)
    path = Path(tempfile.mkdtemp(dir=storage.cache(), prefix="credentials-"))
    atexit.register(forget)
    own = Path(os.environ.get("RATTLER_AUTH_FILE", ""))
    (path / "rattler.json").write_bytes(own.read_bytes() if own.is_file() else b"{}")
    os.environ["RATTLER_AUTH_FILE"] = str(path / "rattler.json")
    return path


def known() -> dict[str, dict[str, object]]:
    entries: dict[str, dict[str, object]] = json.loads((folder() / "rattler.json").read_bytes())
    return entries


def remember(host: str, entry: dict[str, object]) -> None:
    with writing:
        if (entries := known()).get(host) != entry:
            (folder() / "next.json").write_text(json.dumps(entries | {host: entry}))
            (folder() / "next.json").replace(folder() / "rattler.json")


def set_aside(url: str) -> str:
    """Return the URL without its credentials, which rattler and rattler-build then find by host."""
    parts = urlsplit(url)
    if not parts.hostname:
        return url
    if token := TOKEN.match(parts.path):
        remember(parts.hostname, {"CondaToken": token[1]})
    elif parts.username:
        login = {"username": unquote(parts.username), "password": unquote(parts.password or "")}
        remember(parts.hostname, {"BasicHTTP": login})
    host = parts.netloc.rpartition("@")[2]
    return parts._replace(netloc=host, path=TOKEN.sub("", parts.path)).geturl()


def for_conda() -> list[str]:
    """The variable with which conda-build and boa find the passwords, if there are any."""
    if not folder.cache_info().currsize:
        return []
    lines = [
        "machine {} login {} password {}\n".format(host, *map(json.dumps, login.values()))
        for host, entry in known().items()
        if isinstance(login := entry.get("BasicHTTP"), dict)
    ]
    (folder() / "netrc").write_text("".join(lines))
    return [f"NETRC={folder() / 'netrc'}"]


def forget() -> None:
    if folder.cache_info().currsize:
        shutil.rmtree(folder(), ignore_errors=True)
