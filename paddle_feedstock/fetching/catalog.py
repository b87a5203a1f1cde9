"""List the files that the recipes need, each with its place in a sources folder."""

from dataclasses import dataclass
from pathlib import Path

from .. import RECIPE
from ..planning import configs, wheels
from ..planning.plan import Plan
from ..toolbox.storage import cache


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
        for entry in plan.downloaded_entries
    ]


def for_wheel(wheel: wheels.Wheel) -> Source:
    return Source(f"wheels/{wheel.file_name}", wheel.sha256)


def listed_anywhere(recipe_folder: Path = RECIPE) -> list[Source]:
    """The sources of every config, then every wheel that --from-wheel can take."""
    plans = [Plan(config, cache(), recipe_folder=recipe_folder) for config in configs.available()]
    tarballs = dict.fromkeys(source for plan in plans for source in listed(plan))
    return [*tarballs, *map(for_wheel, wheels.Table(recipe_folder).current())]


def name_for(url: str) -> str:
    return url.split("://", 1)[1]
