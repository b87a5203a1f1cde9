"""The ways in which a download fails, each with its own cure."""

import re

from ..toolbox.messages import Failure


class Fault(Failure):
    """A failed download. Its message continues a sentence that starts with the file's name."""

    verb: str
    cure: str


class Unreachable(Fault):
    verb = "cannot be reached at"
    cure = "Check the network."


class Untrusted(Fault):
    verb = "failed the certificate check at"
    cure = "If the certificate is your site's, set SSL_CERT_FILE and REQUESTS_CA_BUNDLE to it."


class Refused(Fault):
    verb = "was refused by"
    cure = "Check the user name and the password or token in the address, and in the proxy's."


class Absent(Fault):
    verb = "is not on"
    cure = "Check the address and the version. If this is a mirror, it may lack the file."


class Busy(Fault):
    verb = "could not be served by"
    cure = "The server has a fault. Run the same command again later."


class CutOff(Fault):
    verb = "was cut off half-way by"
    cure = "Run the same command again. A proxy may limit the size or the time of a download."


class WrongHash(Fault):
    cure = "If the file is damaged, fetch it again. If upstream changed it, review the change."


# How pip, git, apt and rattler word each fault. The first that matches counts.
SIGNS: dict[type[Fault], str] = {
    Refused: r"\b40[137] +[A-Z]|error: 40[137]|Authentication failed|could not read Username",
    Busy: r"\b(5\d\d|429) +([A-Z]|error)|(error:|HTTP) (5\d\d|429)",
    Untrusted: r"(?i)certificate",
    CutOff: r"(?i)incomplete|error decoding response body|end of file before|hash mismatch"
    r"|Wheel .* is invalid|DO NOT MATCH THE HASHES",
    Absent: r"\b404 +[A-Z]|(?i:not found|could not find subdir)",
}


def kind_of(text: str) -> type[Fault]:
    return next((kind for kind, sign in SIGNS.items() if re.search(sign, text)), Unreachable)


def cure_for(text: str) -> str:
    return kind_of(text).cure


def pips_fault(log: str, last_line: str) -> Fault:
    """A wheel is absent only if every index has answered."""
    pages = re.findall(r"Could not fetch URL \S+ (.*) - skipping", log)
    # An index answers 404 for a project that it does not have.
    if failures := [reason for reason in pages if not reason.startswith("404")]:
        return kind_of(failures[0])(f"cannot be had from pip's index ({failures[0]})")
    kind = Absent if "No matching distribution" in last_line else kind_of(last_line)
    return kind(f"cannot be had from pip ({last_line})")
