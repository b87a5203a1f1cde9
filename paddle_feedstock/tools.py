"""The pinned libraries and programs that the driver installs for itself, once."""

import asyncio
import os
import platform
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .system import Failure, once, run, say

if TYPE_CHECKING:
    from rattler import RepoDataRecord

LIBRARIES = {
    "driver": [
        "py-rattler==0.30.0",
        "conda-package-handling==2.4.0",
        "pyelftools==0.32",
        "requests==2.32.5",
        "ruamel.yaml==0.18.17",
        # Without it, conda-package-handling cannot write the rehearsal's .conda files.
        "zstandard==0.25.0",
    ],
    "test": [
        "installer==1.0.0",
        "mypy==1.19.1",
        "pytest==9.0.2",
        "ruff==0.14.10",
        "types-PyYAML==6.0.12.20261223",
        "types-requests==2.32.4.20250913",
    ],
}
PROGRAMS = {
    "build": ["rattler-build=0.63.0", "patch=2.8"],
    "smithy": [
        "conda-smithy=3.57.0",
        "conda-forge-pinning=2026.03.23.08.57.16",
        "conda-build=26.3.0",
        "rattler-build=0.63.0",
    ],
    "boa": ["boa=0.17.0", "conda-build=24.5"],
    "rehearsal": ["patchelf=0.17.2", "binutils=2.46"],
    "test": ["actionlint=1.7.12", "shellcheck=0.11.0", "micromamba=2.9.0", "redis-server=8.8.0"],
}
CHANNELS = ("conda-forge",)
NATIVE = {"x86_64": "linux-64"}.get(platform.machine(), f"linux-{platform.machine()}")


class Unsolvable(Failure):
    """The channels could be read, but do not satisfy the specs."""


def use_libraries(group: str) -> Path:
    """Make a group importable without touching the user's Python."""

    def install(folder: Path) -> None:
        say(f"Installing the {group} libraries, once")
        try:
            run([sys.executable, "-m", "pip", "install", "--target", folder, *LIBRARIES[group]])
        except Failure as error:
            raise Failure(f"{error}\nCheck that this Python has pip, and pip its index.") from None

    inputs = (LIBRARIES[group], sys.implementation.cache_tag, NATIVE)
    folder = once(f"{group}-libraries", inputs, install)
    sys.path.insert(0, str(folder))
    return folder


def solve(
    specs: Sequence[str],
    channels: Sequence[str] = CHANNELS,
    subdir: str = NATIVE,
    glibc: str | None = None,
) -> list["RepoDataRecord"]:
    """`glibc` describes a foreign machine. Without it, this one is detected."""
    import rattler
    from rattler.exceptions import GatewayError, SolverError

    build = rattler.BuildString("0")
    foreign = [("__unix", "0"), ("__linux", "6"), ("__glibc", glibc or "0")]
    virtual = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), build)
        for name, version in foreign
    ]
    try:
        return asyncio.run(
            rattler.solve(
                channels,
                specs,
                platforms=[rattler.Subdir(subdir), rattler.Subdir("noarch")],
                virtual_packages=virtual if glibc else rattler.VirtualPackage.detect(),
            )
        )
    except SolverError as error:
        raise Unsolvable(str(error).strip()) from None
    except GatewayError as error:
        reason = " ".join(str(error).split())
        raise Failure(f"cannot read {', '.join(channels)}: {reason}\nCheck the network.") from None


def missing(specs: Sequence[str], channels: Sequence[str], subdir: str) -> list[str]:
    """The specs that no package matches. A solver stops at the first."""
    import rattler

    wanted = [rattler.MatchSpec(spec) for spec in specs if not spec.startswith("__")]
    subdirs = [rattler.Subdir(subdir), rattler.Subdir("noarch")]
    query = rattler.Gateway().query(channels, subdirs, wanted, recursive=False)
    records = [record for found in asyncio.run(query) for record in found]
    return [str(spec) for spec in wanted if not any(map(spec.matches, records))]


def create_environment(
    prefix: Path,
    specs: Sequence[str],
    channels: Sequence[str] = CHANNELS,
    subdir: str = NATIVE,
    glibc: str | None = None,
) -> Path:
    import rattler
    from rattler.exceptions import InstallerError

    records = solve(specs, channels, subdir, glibc)
    target = rattler.Subdir(subdir)
    try:
        asyncio.run(rattler.install(records, prefix, platform=target, show_progress=False))
    except InstallerError as error:
        raise Failure(f"cannot install into {prefix}: {error}. Check network and disk.") from None
    return prefix


def environment(name: str, specs: Sequence[str], channels: Sequence[str] = CHANNELS) -> Path:
    def install(prefix: Path) -> None:
        say(f"Installing the {name} environment, once")
        create_environment(prefix, specs, channels)

    return once(name, (specs, channels, NATIVE), install)


def program(group: str, name: str) -> Path:
    # For a machine whose channel lacks the pinned versions.
    if own := os.environ.get("PADDLE_FEEDSTOCK_TOOLS"):
        candidate = Path(own).resolve() / name
        if candidate.exists():
            return candidate
    try:
        return environment(f"{group}-tools", PROGRAMS[group]) / "bin" / name
    except Failure as error:
        cure = f"Or set PADDLE_FEEDSTOCK_TOOLS to a folder that holds your own {name}."
        raise Failure(f"cannot install {name}: {error}\n{cure}") from None
