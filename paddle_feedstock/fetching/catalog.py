"""A file that a recipe needs, with its place in a sources folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .wheels import Wheel


@dataclass(frozen=True)
class Source:
    # Its place in a sources folder or a mirror.
    name: str
    sha256: str
    # None for a wheel, which comes from pip's index.
    url: str | None = None


def name_for(url: str) -> str:
    return url.split("://", 1)[1]


def for_entry(entry: dict[str, Any]) -> Source:
    """`entry` is an item of a rendered recipe's `source` list."""
    if "url" in entry:
        return Source(name_for(entry["url"]), entry["sha256"], entry["url"])
    return Source(f"wheels/{Path(entry['path']).name}", entry["sha256"])


def for_wheel(wheel: Wheel) -> Source:
    return Source(f"wheels/{wheel.file_name}", wheel.sha256)
