"""The pinned libraries and programs that the driver installs for itself, once."""

import asyncio
import os
import platform
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from paddle_recipe import platforms

from ..toolbox.messages import Failure, say
from ..toolbox.processes import run
from ..toolbox.storage import cache, forbids_programs, once, scratch_folder, writable_cache
from . import credentials, mirrors, package_caches
from .faults import cure_for

if TYPE_CHECKING:
    from rattler import Client, Gateway, RepoDataRecord

MACHINE = platforms.BY_MACHINE.get(platform.machine())
NATIVE = MACHINE.subdir if MACHINE else f"linux-{platform.machine()}"
ON_RISCV64 = platforms.RISCV64 is MACHINE

# A board may have no compiler. These have no riscv64 wheel, and only the rehearsal needs them.
NOT_ON_A_BOARD = 'platform_machine != "riscv64"'
LIBRARIES = {
    "driver": [
        'backports.zstd==1.9.0; python_version < "3.14"',
        "py-rattler==0.30.0",
        "pyelftools==0.32",
        "requests==2.32.5",
        "ruamel.yaml==0.19.1",
        f"conda-package-handling==2.4.0; {NOT_ON_A_BOARD}",
        f"zstandard==0.25.0; {NOT_ON_A_BOARD}",
    ],
    "test": [
        "installer==1.0.0",
        "mypy==1.19.1",
        "pytest==9.0.2",
        "pytest-xdist==3.9.0",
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

if ON_RISCV64:
    # conda-forge began to build for riscv64 after the pinned versions.
    PROGRAMS["build"] = [pin.replace("=", ">=") for pin in PROGRAMS["build"]]


class NotInstalled(Failure):
    """A program of the driver's own could not be installed."""


class Unsolvable(Failure):
    """The channels could be read, but do not satisfy the specs."""


def pip(*arguments: str | Path, python: Sequence[str | Path] = (sys.executable,)) -> None:
    """Run pip with the user's index and proxy, but not with their choice of where to install."""
    with scratch_folder() as scratch:
        env = {"PIP_USER": "0", "PIP_REQUIRE_VIRTUALENV": "0", "TMPDIR": str(scratch)}
        env["PIP_NO_INPUT"] = "1"
        env["PIP_RETRIES"] = os.environ.get("PIP_RETRIES", "2")
        run([*python, "-m", "pip", *arguments, "--only-binary", ":all:"], env=env)


def use_libraries(group: str) -> Path:
    """Make a group importable without touching the user's Python."""

    def install(folder: Path) -> None:
        say(f"Installing the {group} libraries, once")
        try:
            pip("install", "--target", folder, *LIBRARIES[group])
        except Failure as error:
            raise Failure(f"{error}\nCheck that this Python has pip, and pip its index.") from None

    if forbids_programs(writable_cache()):
        raise Failure(
            f"the cache, {cache()}, is on a file system mounted noexec, so no tool can run there. "
            "Set PADDLE_FEEDSTOCK_CACHE to a folder elsewhere."
        )
    os.environ.setdefault("RATTLER_CACHE_DIR", str(cache() / "rattler"))
    inputs = (LIBRARIES[group], sys.implementation.cache_tag, NATIVE)
    folder = once(f"{group}-libraries", inputs, install)
    sys.path.insert(0, str(folder))
    return folder


def client() -> "Client":
    """rattler's usual client, which also knows where the channels' tokens go."""
    from rattler import Client
    from rattler.networking import middleware

    tokens = {public: [real] for public, real in credentials.with_token.copy().items()}
    return Client(
        [
            middleware.RetryMiddleware(3),
            middleware.MirrorMiddleware(tokens),
            middleware.AuthenticationMiddleware(),
            middleware.OciMiddleware(),
            middleware.GCSMiddleware(),
            middleware.S3Middleware(),
        ]
    )


def gateway(channels: Sequence[str]) -> tuple["Gateway", list[str]]:
    """Return rattler's reader of channels, and the channels' addresses on the user's mirror."""
    import rattler

    addresses = [mirrors.address(channel) for channel in channels]
    for address in addresses:
        mirrors.require_answer(address)
    return rattler.Gateway(client=client()), addresses


def solve(
    specs: Sequence[str],
    channels: Sequence[str] = CHANNELS,
    subdir: str = NATIVE,
    glibc: str | None = None,
    constraints: Sequence[str] = (),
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
    reader, channels = gateway(channels)
    try:
        return asyncio.run(
            rattler.solve(
                channels,
                specs,
                reader,
                constraints=constraints,
                platforms=[rattler.Subdir(subdir), rattler.Subdir("noarch")],
                virtual_packages=virtual if glibc else rattler.VirtualPackage.detect(),
            )
        )
    except SolverError as error:
        raise Unsolvable(str(error).strip()) from None
    except GatewayError as error:
        reason = " ".join(str(error).split())
        raise Failure(f"cannot read {', '.join(channels)}: {reason}\n{cure_for(reason)}") from None


def missing(specs: Sequence[str], channels: Sequence[str], subdir: str) -> list[str]:
    """Return every spec that no package matches. The solver would name only the first."""
    import rattler

    wanted = [rattler.MatchSpec(spec) for spec in specs if not spec.startswith("__")]
    subdirs = [rattler.Subdir(subdir), rattler.Subdir("noarch")]
    reader, addresses = gateway(channels)
    query = reader.query(addresses, subdirs, wanted, recursive=False)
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
    install = partial(rattler.install, platform=rattler.Subdir(subdir), show_progress=False)
    try:
        with package_caches.claimed() as packages:
            asyncio.run(install(records, prefix, cache_dir=packages / "pkgs", client=client()))
    except InstallerError as error:
        raise Failure(f"cannot install into {prefix}: {error}\n{cure_for(str(error))}") from None
    return prefix


def environment(name: str, specs: Sequence[str], channels: Sequence[str] = CHANNELS) -> Path:
    def install(prefix: Path) -> None:
        say(f"Installing the {name} environment, once")
        create_environment(prefix, specs, channels)

    return once(name, (specs, channels, NATIVE), install)


def highway(channels: Sequence[str]) -> Path:
    """conda-forge may have no Highway for riscv64. Its headers are the same on every platform."""
    inputs = (["libhwy >=1.4"], list(channels), platforms.X86_64.subdir, "2.28")
    return once("highway", inputs, lambda prefix: create_environment(prefix, *inputs))


def program(group: str, name: str) -> Path:
    # This serves a machine whose channel lacks the pinned versions.
    if own := os.environ.get("PADDLE_FEEDSTOCK_TOOLS"):
        candidate = Path(own).resolve() / name
        if candidate.exists():
            return candidate
    try:
        return environment(f"{group}-tools", PROGRAMS[group]) / "bin" / name
    except Failure as error:
        cure = f"Or set PADDLE_FEEDSTOCK_TOOLS to a folder that holds your own {name}."
        raise NotInstalled(f"cannot install {name}: {error}\n{cure}") from None
