"""Released names, which now live in messages.py, processes.py and storage.py."""

from .messages import Failure, UsageError, explain, say
from .processes import Command, in_parallel, on_all_cores, run
from .storage import cache, emptied, locked, once, sha256

__all__ = [
    "Command",
    "Failure",
    "UsageError",
    "cache",
    "emptied",
    "explain",
    "in_parallel",
    "locked",
    "on_all_cores",
    "once",
    "run",
    "say",
    "sha256",
]
