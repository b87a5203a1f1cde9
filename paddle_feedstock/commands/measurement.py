"""What the `bench` command and the suites in benchmarks/ both need to know of a result."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from ..toolbox.messages import UsageError


@dataclass(frozen=True)
class Result:
    name: str
    baseline: float
    ours: float
    # Further columns.
    extra: dict[str, float] = field(default_factory=dict)

    def columns(self) -> dict[str, float]:
        speedup = self.baseline / self.ours
        return {"baseline": self.baseline, "ours": self.ours, "speedup": speedup, **self.extra}


def select(names: Iterable[str], pattern: str) -> list[str]:
    """Return the names that match the glob, in their order."""
    names = list(names)
    if chosen := [name for name in names if fnmatchcase(name, pattern)]:
        return chosen
    listing = "\n  ".join(names)
    raise UsageError(f"no case matches {pattern!r}. Give --filter a glob for one of:\n  {listing}")
