"""What the user reads: progress, and errors that name their cause and their cure."""

import re

from .urls import redacted

FULL_DISK = "The disk is full. Free space and run the same command again."
NO_MEMORY = "Memory ran out. Close other programs or raise the limit, and run again."
# Any tool or library can be the one that runs into a limit of the machine.
SHORTAGES = {
    "No space left|quota exceeded": FULL_DISK,
    "MemoryError|[Cc]an(no|')t allocate memory|memory allocation of|not enough memory"
    "|Error -4 while|can't start new thread|failed to map segment": NO_MEMORY,
    "Too many open files": "Raise the limit on open files (ulimit -n), and run again.",
}


class Failure(Exception):
    """A check or a build failed. The message names the cause and the cure."""

    status = 1


class UsageError(Failure):
    status = 2


class Interrupted(Failure):
    """The user or the system stopped the run."""


def shortage_cure(error: BaseException) -> str | None:
    text = f"{type(error).__name__}: {error}"
    return next((cure for sign, cure in SHORTAGES.items() if re.search(sign, text)), None)


def is_machines_fault(error: BaseException) -> bool:
    """Whether the machine ran short of something, so that no file or server is to blame."""
    return shortage_cure(error) is not None


def is_expected(error: BaseException) -> bool:
    """Whether the error gets a plain message. Any other is a bug, and keeps its traceback."""
    return isinstance(error, Failure | OSError | KeyboardInterrupt) or is_machines_fault(error)


def explain(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "interrupted. The same command resumes."
    text = redacted(str(error))
    if (cure := shortage_cure(error)) and cure.partition(".")[0] not in text:
        return f"{text}\n{cure}".strip()
    if isinstance(error, OSError):
        return f"{text}. Correct that and run the same command again."
    return text


def say(message: str) -> None:
    # One write, so that lines from several threads do not mix.
    print(f"{redacted(message)}\n", end="", flush=True)
