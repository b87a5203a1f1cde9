"""Take passwords and tokens out of channel URLs, and hand them to the tools in private files.

A URL ends up in logs, reports, command lines and the package's metadata, so it must hold no secret.
"""

import atexit
import codecs
import json
import os
import shutil
import tempfile
import threading
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ..toolbox import storage
from ..toolbox.messages import Failure
from ..toolbox.urls import TOKEN

writing = threading.Lock()
# Each channel that came with credentials, by its URL without them.
guarded: set[str] = set()
# The tools put a token only at the start of a path. To keep it in its place, each URL with a token
# is given to them as a mirror of the same URL without it.
with_token: dict[str, str] = {}


def users_logins() -> bytes:
    own = Path(os.environ.get("RATTLER_AUTH_FILE", ""))
    content = own.read_bytes().removeprefix(codecs.BOM_UTF8) if own.is_file() else b"{}"
    with suppress(ValueError):
        if isinstance(json.loads(content), dict):
            return content
    raise Failure(f"RATTLER_AUTH_FILE, {own}, holds no JSON object. Correct it, or unset it.")


@cache
def folder() -> Path:
    logins = users_logins()
    path = Path(tempfile.mkdtemp(dir=storage.writable_cache(), prefix="credentials-"))
    atexit.register(forget)
    (path / "rattler.json").write_bytes(logins)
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
    """Return a normalized URL without its credentials, which the tools then get from here."""
    parts = urlsplit(url)
    if not parts.hostname:
        return url
    if parts.username or parts.password:
        login = {"username": parts.username or "", "password": parts.password or ""}
        remember(parts.hostname, {"BasicHTTP": {key: unquote(login[key]) for key in login}})
    parts = parts._replace(netloc=parts.netloc.rpartition("@")[2])
    public = parts._replace(path=TOKEN.sub("", parts.path)).geturl()
    if TOKEN.search(parts.path):
        with_token[f"{public.rstrip('/')}/"] = f"{parts.geturl().rstrip('/')}/"
    if public != parts.geturl() or "@" in urlsplit(url).netloc:
        guarded.add(public)
    return public


def has_token(public: str) -> bool:
    return f"{public.rstrip('/')}/" in with_token


def mirror_table() -> str:
    """The start of a configuration file for rattler-build. More mirrors may follow."""
    pairs = (map(json.dumps, pair) for pair in with_token.copy().items())
    return "\n".join(["[mirrors]", *(f"{public} = [{real}]" for public, real in pairs)])


def for_rattler_build() -> list[str]:
    """Return the options that give rattler-build the tokens, if there are any."""
    if not with_token:
        return []
    with writing, storage.replacing(file := folder() / "tokens.toml") as draft:
        draft.write_text(mirror_table())
    return ["--config-file", str(file)]


def for_conda() -> list[str]:
    """The variable with which conda-build and boa find the passwords, if there are any."""
    if not folder.cache_info().currsize:
        return []
    quoted = partial(json.dumps, ensure_ascii=False)
    lines = [
        f"machine {host} login {quoted(login.get('username', ''))} "
        f"password {quoted(login.get('password', ''))}\n"
        for host, entry in known().items()
        if isinstance(login := entry.get("BasicHTTP"), dict)
    ]
    (folder() / "netrc").write_text("".join(lines), encoding="utf-8")
    return [f"NETRC={folder() / 'netrc'}"]


def forget() -> None:
    if folder.cache_info().currsize:
        shutil.rmtree(folder(), ignore_errors=True)
