"""URLs as people paste them, with passwords and tokens that nobody else may see."""

import re
from urllib.parse import quote, unquote_to_bytes, urlsplit

HOST = re.compile(r"([\w-]+(\.[\w-]+)*\.?|\[[\da-fA-F:.]+\])(:\d*)?")
# conda's tokens can stand anywhere in a path.
TOKEN = re.compile(r"/t/[^/\s]+")
# pathlib turns https:// into https:/, so that form is matched too.
IN_TEXT = re.compile(r"\b(?!file:)([a-z][a-z\d+]*://|https?:/)((?:(?!https?://)\S)+)", re.I)
ESCAPES = "In a password write / ? # as %2F %3F %23, and in a path write @ as %40"


def authority(text: str) -> str:
    return re.split(r"[/?#]", text, maxsplit=1)[0]


def split_login(text: str) -> tuple[str, str]:
    """Split what follows `://`. Unlike urlsplit, this lets a password hold any character."""
    login, _, rest = text.rpartition("@")
    return (login, rest) if re.search("[:@]", authority(text)) else ("", text)


def without_secrets(text: str) -> str:
    """What follows `://`, less its login, its tokens and its query, which may be a signature."""
    return re.sub(r"\?[^\s)]*", "", TOKEN.sub("", split_login(text)[1]))


def redacted(text: str) -> str:
    return IN_TEXT.sub(lambda url: url[1] + without_secrets(url[2]), text)


def normalized(url: str, *, query: bool = False) -> str:
    """Escape the login, so that every tool reads the URL alike. No error repeats the URL."""
    scheme, _, text = url.strip().partition("://")
    login, rest = split_login(text)
    usual_login, _, usual_host = authority(text).rpartition("@")
    if login != usual_login and HOST.fullmatch(usual_host):
        # A wrong guess would send the password to another host.
        if re.match(r"[A-Za-z\[]|\d+(\.\d+){3}", rest) and HOST.fullmatch(authority(rest)):
            raise ValueError(f"can be read in two ways. {ESCAPES}")
        login, rest = usual_login, text.removeprefix(f"{usual_login}@")
    words = [quote(unquote_to_bytes(word), safe="") for word in login.split(":", 1)]
    url = f"{scheme}://{':'.join(words)}{'@' * bool(login)}{rest}"
    try:
        # Reading the port is what checks it.
        is_valid = urlsplit(url).scheme in ("http", "https") and urlsplit(url).port != 0
    except ValueError:
        is_valid = False
    if not (is_valid and HOST.fullmatch(authority(rest))):
        raise ValueError("is not an http:// or https:// URL")
    if "?" in rest and not query:
        raise ValueError("names a folder, and so cannot have a ?query. Use user:password@")
    return url
