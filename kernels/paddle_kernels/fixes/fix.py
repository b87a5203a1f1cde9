"""A row of the table of fixes."""

from collections.abc import Callable
from types import ModuleType
from typing import NamedTuple

RELEASES = ("3.2.2", "3.3.1")


class Fix(NamedTuple):
    # The function of this name in tests/fixes/checks/ fails without the fix.
    name: str
    # What goes wrong without it.
    reason: str
    # `apply` is given this module as soon as it has run, before others can copy its names.
    module: str
    # Rows may share one, which is then called once.
    apply: Callable[[ModuleType], None]
    upstream: str = "Not reported."
    releases: tuple[str, ...] = RELEASES
