"""The configs that conda-smithy rendered into .ci_support/."""

import difflib
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from . import FEEDSTOCK
from .system import UsageError


@dataclass(frozen=True)
class Config:
    name: str

    @property
    def file(self) -> Path:
        return FEEDSTOCK / ".ci_support" / f"{self.name}.yaml"

    @property
    def short_name(self) -> str:
        return "_".join(self.name.split("_")[:2])

    @property
    def platform(self) -> str:
        return self.short_name.replace("_", "-")


def available(pattern: str = "*") -> list[Config]:
    configs = [Config(path.stem) for path in sorted(FEEDSTOCK.glob(".ci_support/*.yaml"))]
    matching = [c for c in configs if fnmatch(c.name, pattern) or fnmatch(c.short_name, pattern)]
    if not matching:
        raise UsageError(f"no config matches --filter {pattern}. Run without it to list them.")
    return matching


def find(name: str, pattern: str = "*") -> Config:
    """A platform's short name, such as linux_64, means its newest Python."""
    names = {
        key: config for config in available(pattern) for key in (config.name, config.short_name)
    }
    if name not in names:
        nearest = difflib.get_close_matches(name, names, cutoff=0)
        raise UsageError(f"no config is named {name}. The nearest are: {', '.join(nearest)}")
    return names[name]
