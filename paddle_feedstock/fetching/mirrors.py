"""Find the address at which this user reaches a conda channel."""

import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from ..toolbox import urls
from ..toolbox.messages import Failure
from ..toolbox.yaml_files import read_yaml
from . import credentials

# --channel-mirror sets this variable.
VARIABLE = "PADDLE_FEEDSTOCK_MIRROR"
PATIENCE_SECONDS = 30
NULLS = ("", "~", "null", "Null", "NULL")


def conda_files() -> Iterator[Path]:
    """Where conda and mamba look for their settings. A later file wins."""
    home, variables = Path.home(), os.environ
    config = Path(variables.get("XDG_CONFIG_HOME") or home / ".config")
    conda = variables.get("CONDA_EXE")
    folders = [
        *("/etc/conda", "/var/lib/conda", conda and Path(conda).parent.parent),
        *(variables.get("CONDA_ROOT"), variables.get("MAMBA_ROOT_PREFIX")),
        *(config / "conda", config / "mamba", home / ".conda", home / ".mamba", home),
        variables.get("CONDA_PREFIX"),
    ]
    for folder in (Path(name) for name in folders if name):
        yield from (folder / name for name in (".condarc", "condarc", ".mambarc", "mambarc"))
        if os.access(folder / "condarc.d", os.R_OK):
            yield from sorted(folder.glob("condarc.d/*.y*ml"))
    yield from (Path(variables[name]) for name in ("CONDARC", "MAMBARC") if variables.get(name))


def settings_by_place() -> dict[str, dict[str, Any]]:
    """The settings of each place, the strongest first."""
    files = [file for file in conda_files() if os.access(file, os.R_OK) and file.is_file()]
    variables = ("CONDA_CHANNEL_ALIAS", "MAMBA_CHANNEL_ALIAS")
    return {
        **{name: {"channel_alias": os.environ.get(name)} for name in variables},
        **{str(file): read_yaml(file) for file in reversed(files)},
    }


def from_pixi(name: str) -> Iterator[str]:
    """pixi maps the start of a URL to its mirrors."""
    import rattler
    from rattler.exceptions import ConfigError

    try:
        mirrors = rattler.Config.load_from_default_locations("pixi").mirrors
    except ConfigError as error:
        # The error's later lines quote the file, which may hold a password.
        reason = str(error).splitlines()[0]
        raise Failure(f"pixi's configuration cannot be read: {reason}\nCorrect it.") from None
    usual = rattler.Channel(name).base_url
    for start in sorted(mirrors, key=len, reverse=True):
        if usual.startswith(start := start.rstrip("/") + "/"):
            listed = mirrors.get(start) or mirrors.get(start[:-1], [])
            yield from (f"{url.rstrip('/')}/{usual.removeprefix(start)}" for url in listed)


def addresses_in(value: object) -> list[str]:
    """A setting may hold one address, a list of them, or nothing in one of YAML's spellings."""
    items = value if isinstance(value, list) else [value]
    texts = [item.strip() for item in items if isinstance(item, str)]
    return [os.path.expandvars(text).rstrip("/") for text in texts if text not in NULLS]


def choices(name: str) -> Iterator[tuple[str, str]]:
    """Each address that the user's settings give a channel, and the setting. The first wins."""
    if name == "conda-forge" and os.environ.get(VARIABLE):
        yield os.environ[VARIABLE], f"--channel-mirror or {VARIABLE}"
    settings = settings_by_place()

    def values(*keys: str) -> Iterator[tuple[str, str]]:
        for key, (place, content) in product(keys, settings.items()):
            value = content.get(key)
            for url in addresses_in(value.get(name) if isinstance(value, dict) else value):
                yield url, f"{key} in {place}"

    # These two may also list channels by name, which says nothing of where they are.
    members = values("mirrored_channels", "custom_multichannels")
    yield from ((url, setting) for url, setting in members if "/" in url)
    bases = values("custom_channels", "channel_alias")
    yield from ((f"{url}/{name}", setting) for url, setting in bases)
    yield from ((url, "mirrors in pixi's configuration") for url in from_pixi(name))
    # Many mirrors tell their users to list the mirror's URL as a channel.
    yield from ((url, setting) for url, setting in values("channels") if url.endswith(f"/{name}"))


def origin(channel: str) -> str | None:
    """The setting that chose the channel's address, if any did."""
    return None if "://" in channel else next((setting for _, setting in choices(channel)), None)


def address(channel: str) -> str:
    """The channel's URL on the user's mirror, or else its name. It never holds credentials."""
    chosen = (url.rstrip("/") for url, _ in choices(channel))
    url = channel if "://" in channel else next(chosen, channel)
    # Anything that looks like a URL is validated, or its password could be printed as part of a
    # channel's name. That includes a login with no scheme, and a URL after a no-break space.
    if re.match(r"(?i)(\S*\s+)?https?:|[^/]*:[^/].*@", url):
        try:
            url = urls.normalized(url)
        except ValueError as error:
            setting = origin(channel) or "channel_sources in the config"
            raise Failure(f"the address from {setting} {error}. Correct it.") from None
    return credentials.set_aside(url)


@cache
def stalls(channel: str) -> bool:
    import rattler
    import requests

    try:
        requests.head(rattler.Channel(channel).base_url, timeout=PATIENCE_SECONDS)
    except requests.RequestException as error:
        # rattler reports any other fault by itself, and at once.
        return "timed out" in str(error)
    return False


def require_answer(channel: str) -> None:
    """rattler would wait for many minutes on a proxy or a server that never answers."""
    if stalls(channel):
        raise Failure(
            f"cannot read {channel}: no answer came in {PATIENCE_SECONDS} seconds.\n"
            "Check the network and the proxy (HTTPS_PROXY), or name a mirror with --channel-mirror."
        )
