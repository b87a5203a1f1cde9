"""Unpack Debian packages into a folder, signatures checked, without changing the host."""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from paddle_recipe import platforms

from ..toolbox import urls
from ..toolbox.messages import Failure, say
from ..toolbox.processes import Command, run
from ..toolbox.storage import once
from . import tools
from .faults import cure_for

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


def for_apt(url: str) -> str:
    """apt undoes one layer of escapes before it splits a URL, so the login needs a second."""
    login = urls.split_login(url.partition("://")[2])[0]
    return url.replace(login, login.replace("%", "%25"), 1)


def mirror() -> str:
    if not (shutil.which("apt-get") and KEYRING.exists()):
        raise Failure("Debian's packages need apt and debian-archive-keyring. Install both.")
    known = run(["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]).split()
    if chosen := os.environ.get("DEBIAN_MIRROR"):
        try:
            return for_apt(urls.normalized(chosen)) if chosen.startswith("http") else chosen
        except ValueError as error:
            raise Failure(f"DEBIAN_MIRROR {error}. Correct it.") from None
    for candidate in known:
        if candidate.endswith("/debian/"):
            return candidate
    raise Failure("apt knows no Debian mirror here. Set DEBIAN_MIRROR to the URL of one.")


def run_apt(command: Command, cwd: Path | None = None) -> None:
    try:
        run(command, cwd)
    except Failure as error:
        # apt names its files after the URL, token included.
        reason = re.sub(r"_t_[^_\s]+", "", str(error))
        raise Failure(f"{reason}\n{cure_for(reason)} DEBIAN_MIRROR names another mirror.") from None


def unpack(
    root: Path, suite: str, architecture: str, packages: Sequence[str], *, alone: bool = False
) -> None:
    """Unpack the packages and, unless `alone`, all they depend on."""
    say(f"Fetching {packages[0]} and the rest from Debian {suite} {architecture}, once")
    with tempfile.TemporaryDirectory(dir=root.parent) as scratch:
        state = Path(scratch)
        for folder in ("lists/partial", "archives/partial", "empty"):
            (state / folder).mkdir(parents=True)
        (state / "status").touch()
        (state / "sources.list").write_text(f"deb [signed-by={KEYRING}] {mirror()} {suite} main\n")
        # The host's hooks would clean or refresh the host's own apt state.
        (state / "apt.conf").write_text(
            "#clear APT::Update::Pre-Invoke;\n#clear APT::Update::Post-Invoke;\n"
            "#clear APT::Update::Post-Invoke-Success;\n#clear APT::Architectures;\n"
        )
        options = {
            "Dir::State": state,
            "Dir::State::status": state / "status",
            "Dir::Cache": state,
            "Dir::Etc::SourceList": state / "sources.list",
            "Dir::Etc::SourceParts": state / "empty",
            "Dir::Etc::Preferences": state / "status",
            "Dir::Etc::PreferencesParts": state / "empty",
            "APT::Architecture": architecture,
            "APT::Architectures": architecture,
            "APT::Install-Recommends": "false",
            "APT::Update::Error-Mode": "any",
            "Acquire::Retries": 3,
            "Debug::NoLocking": "true",
        }
        apt = ["apt-get", "-c", f"{state}/apt.conf", *(f"-o{k}={v}" for k, v in options.items())]
        run_apt([*apt, "update"])
        fetch = ["download"] if alone else ["install", "--download-only", "--yes"]
        run_apt([*apt, *fetch, *packages], cwd=state / "archives")
        root.mkdir(exist_ok=True)
        for archive in sorted(state.glob("archives/*.deb")):
            run(["dpkg-deb", "--extract", archive, root])


def qemu(architecture: str) -> Path:
    """A static qemu-user, version 10 or newer."""
    host = platforms.BY_SUBDIR[tools.NATIVE].debian
    root = once("qemu", host, lambda to: unpack(to, "trixie", host, ["qemu-user"], alone=True))
    return root / "usr/bin" / f"qemu-{architecture}"
