"""The configs that conda-smithy rendered into .ci_support/."""

import difflib
import re
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from .. import FEEDSTOCK
from ..toolbox.messages import Failure, UsageError
from ..toolbox.yaml_files import read_yaml

STRUCTURAL_KEYS = ("zip_keys", "pin_run_as_build", "target_platform")
REQUIRED_KEYS = ("c_stdlib_version", "channel_sources", "python")
# Upstream has no wheel for this Python, so it is the default only where there is no other.
TRIAL_PYTHON = "python3.14"
RERENDER = "Correct it, or write it again with the rerender command."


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

    @property
    def python(self) -> str:
        return ".".join(re.split(r"[. ]", self.read()["python"])[:2])

    def read(self) -> dict[str, str]:
        """Each key's one value, whether or not it is written as a list."""
        variant = {}
        for key, values in read_yaml(self.file).items():
            if key not in STRUCTURAL_KEYS:
                value = values[0] if isinstance(values, list) and values else values
                if not (isinstance(value, str) and value):
                    raise Failure(f"{self.file} has no plain value for {key}. {RERENDER}")
                variant[key] = value
        if absent := [key for key in REQUIRED_KEYS if key not in variant]:
            raise Failure(f"{self.file} lacks {', '.join(absent)}. {RERENDER}")
        return variant


def available(pattern: str = "*") -> list[Config]:
    configs = [Config(path.stem) for path in sorted(FEEDSTOCK.glob(".ci_support/*.yaml"))]
    matching = [c for c in configs if fnmatch(c.name, pattern) or fnmatch(c.short_name, pattern)]
    if not matching:
        raise UsageError(f"no config matches --filter {pattern}. Run without it to list them.")
    return matching


def find(name: str, pattern: str = "*") -> Config:
    """A platform's short name, such as linux_64 or linux-64, means its newest usual Python."""
    name = re.sub(r"^linux-", "linux_", name)
    usual_last = sorted(available(pattern), key=lambda config: TRIAL_PYTHON not in config.name)
    names = {key: config for config in usual_last for key in (config.name, config.short_name)}
    if name not in names:
        nearest = difflib.get_close_matches(name, names, cutoff=0)
        raise UsageError(f"no config is named {name}. The nearest are: {', '.join(nearest)}")
    return names[name]
