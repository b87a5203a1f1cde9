"""What the user reads: progress, and errors that name their cause and their cure."""

import re

# A URL may have a password before its host, and a token after it.
CREDENTIALS = re.compile(r"://(?:[^/\s]+@)?([^/\s]+)(?:/t/[^/\s]+)?")
FULL_DISK = "The disk is full. Free space and run the same command again."


class Failure(Exception):
    """A check or a build failed. The message names the cause and the cure."""

    status = 1


class UsageError(Failure):
    status = 2


class Interrupted(Failure):
    """The user or the system stopped the run."""


def redacted(text: str) -> str:
    return CREDENTIALS.sub(r"://\1", text)


def explain(error: Failure | OSError | KeyboardInterrupt) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "interrupted. The same command resumes."
    text = redacted(str(error))
    # Any tool or library can be the one that runs into a full disk.
    if re.search("No space left|quota exceeded", text) and FULL_DISK not in text:
        return f"{text}\n{FULL_DISK}"
    if isinstance(error, OSError):
        return f"{text}. Correct that and run the same command again."
    return text


def say(message: str) -> None:
    # One write, so that lines from several threads do not mix.
    print(f"{message}\n", end="", flush=True)
