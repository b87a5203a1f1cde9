"""Find the address at which this user reaches a conda channel."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from ..toolbox.messages import Failure
from ..toolbox.yaml_files import read_yaml
from . import credentials

# --channel-mirror sets this variable.
VARIABLE = "PADDLE_FEEDSTOCK_MIRROR"
PATIENCE_SECONDS = 30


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
        yield from sorted(folder.glob("condarc.d/*.y*ml"))
    yield from (Path(variables[name]) for name in ("CONDARC", "MAMBARC") if variables.get(name))


def settings_by_source() -> dict[str, dict[str, Any]]:
    """The settings of each variable and file, the strongest first."""
    files = [file for file in conda_files() if os.access(file, os.R_OK) and file.is_file()]
    variables = ("CONDA_CHANNEL_ALIAS", "MAMBA_CHANNEL_ALIAS")
    return {
        **{name: {"channel_alias": os.environ.get(name)} for name in variables},
        **{str(file): read_yaml(file) for file in reversed(files)},
    }


def conda_settings() -> list[dict[str, Any]]:
    return list(settings_by_source().values())


def from_pixi(name: str) -> Iterator[str]:
    """pixi maps the start of a URL to its mirrors."""
    import rattler
    from rattler.exceptions import ConfigError

    try:
        mirrors = rattler.Config.load_from_default_locations("pixi").mirrors
    except ConfigError as error:
        raise Failure(f"pixi's configuration cannot be read: {error}\nCorrect it.") from None
    usual = rattler.Channel(name).base_url
    for start in sorted(mirrors, key=len, reverse=True):
        if usual.startswith(start := start.rstrip("/") + "/"):
            urls = mirrors.get(start) or mirrors.get(start[:-1], [])
            yield from (f"{url.rstrip('/')}/{usual.removeprefix(start)}" for url in urls)


def choices(name: str) -> Iterator[tuple[str, str]]:
    """Each address that the user gives a channel, with its setting. The most specific is first."""
    if name == "conda-forge" and os.environ.get(VARIABLE):
        yield os.environ[VARIABLE], f"--channel-mirror or {VARIABLE}"
    settings = settings_by_source()

    def values(key: str, kind: type) -> list[tuple[Any, str]]:
        return [
            (found, f"{key} in {place}")
            for place, source in settings.items()
            if isinstance(found := source.get(key), kind) and found
        ]

    for table, setting in (
        *values("mirrored_channels", dict),
        *values("custom_multichannels", dict),
    ):
        urls = table.get(name, [])
        yield from ((url, setting) for url in ([urls] if isinstance(urls, str) else urls))
    for table, setting in values("custom_channels", dict):
        if table.get(name):
            yield f"{table[name].rstrip('/')}/{name}", setting
    for alias, setting in values("channel_alias", str):
        yield f"{alias.rstrip('/')}/{name}", setting
    yield from ((url, "mirrors in pixi's configuration") for url in from_pixi(name))
    # Many mirrors tell their users to list the mirror's URL as a channel.
    for channels, setting in values("channels", list):
        urls = (url for url in map(str, channels) if url.rstrip("/").endswith(f"/{name}"))
        yield from ((url, setting) for url in urls)


def candidates(name: str) -> Iterator[str]:
    return (url for url, _ in choices(name))


def origin(channel: str) -> str | None:
    """The setting that chose the channel's address, if one did."""
    return None if "://" in channel else next((setting for _, setting in choices(channel)), None)


def address(channel: str) -> str:
    """The channel's URL on the user's mirror, or else its name. It never holds credentials."""
    if "://" not in channel:
        channel = os.path.expandvars(next(candidates(channel), channel)).rstrip("/")
    return credentials.set_aside(channel)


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
