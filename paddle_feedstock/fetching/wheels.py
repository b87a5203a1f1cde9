"""The table of releases and official wheels, recipe/repack/wheels.yaml."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from paddle_recipe import audit, patching

from .. import RECIPE
from ..toolbox.messages import Failure, UsageError
from ..toolbox.yaml_files import read_yaml

TABLE = "repack/wheels.yaml"
# The versions of glibc for which conda-forge has a sysroot.
SYSROOTS = ("2.17", "2.28", "2.34", "2.39")
# Only upstream's x86-64 binaries link this, through MKL. The 02NN patches are for them.
MKL_OPENMP = "libiomp5.so"


@dataclass(frozen=True)
class Wheel:
    file_name: str
    release: str
    platform: str
    python: str
    sha256: str
    # The sonames that the environment has to provide.
    links: tuple[str, ...]
    # `repack` for an official wheel, `kept` for the source route's, and `wheel` for any other.
    origin: str = "repack"
    glibc: str = SYSROOTS[0]
    # Where the user has it. An official wheel comes from pip's index instead.
    path: Path | None = None


def file_name(version: str, python: str, platform_tag: str) -> str:
    tag = f"cp{python.replace('.', '')}"
    return f"paddlepaddle-{version}-{tag}-{tag}-{platform_tag}.whl"


def sysroot_for(glibc: str, pinned: Mapping[str, str]) -> str:
    """Return the config's glibc, or the oldest sysroot that suffices if binaries need more."""
    choices = (pinned["c_stdlib_version"], *SYSROOTS, glibc)
    return next(v for v in choices if audit.version_key(v) >= audit.version_key(glibc))


class Table:
    def __init__(self, recipe: Path = RECIPE) -> None:
        self.recipe = recipe
        content = read_yaml(recipe / TABLE)
        try:
            self.patches_written_for: str = content["patches_written_for"]
            self.releases = {name: dict(entry) for name, entry in content["releases"].items()}
            self.wheels = [
                Wheel(
                    file_name(release, python, group["tag"]),
                    *(release, platform, python, sha256, tuple(group["links"])),
                )
                for release, entry in self.releases.items()
                for platform, group in entry.get("wheels", {}).items()
                for python, sha256 in group["sha256"].items()
            ]
        except (KeyError, AttributeError, TypeError, ValueError) as error:
            raise Failure(
                f"{recipe / TABLE} lacks a key or has a wrong one ({error}). Correct it."
            ) from None

    def current(self, platform: str | None = None) -> list[Wheel]:
        """The wheels of the first release that has any for the platform, or for each platform."""
        first = {wheel.platform: wheel.release for wheel in reversed(self.wheels)}
        chosen = [wheel for wheel in self.wheels if wheel.release == first[wheel.platform]]
        return [wheel for wheel in chosen if platform in (None, wheel.platform)]

    def pythons(self, platform: str) -> list[str]:
        if pythons := [wheel.python for wheel in self.current(platform)]:
            return pythons
        known = " and ".join(dict.fromkeys(w.platform.replace("-", "_") for w in self.current()))
        raise UsageError(
            f"an official wheel exists only for {known}. "
            "Drop --from-wheel to build from source, or bring a wheel with --wheel."
        )

    def official(self, platform: str, python: str) -> Wheel:
        pythons = self.pythons(platform)
        if python not in pythons:
            raise UsageError(
                f"there is no official wheel for Python {python}. "
                f"Choose --python from {', '.join(pythons)}, or build from source."
            )
        return self.current(platform)[pythons.index(python)]

    def omitted(self, release: str) -> dict[str, str]:
        return dict(self.releases[release].get("omitted") or {})

    def patches(self, wheel: Wheel) -> list[Path]:
        """The patches that the wheel gets, in order."""
        for_mkl = sorted(self.recipe.glob("repack/patches/*.patch"))
        patches = {patch.name: patch for patch in (*patching.for_any_wheel(self.recipe), *for_mkl)}
        replaced = self.releases[wheel.release].get("replaced") or []
        omitted = self.omitted(wheel.release)
        if unknown := [name for name in (*replaced, *omitted) if name not in patches]:
            raise Failure(f"{TABLE} names {unknown[0]}, which is no patch. Correct the name.")
        return [
            self.recipe / "repack/patches" / wheel.release / name if name in replaced else patch
            for name, patch in patches.items()
            if name not in omitted and (MKL_OPENMP in wheel.links or patch not in for_mkl)
        ]

    def is_exact(self, wheel: Wheel) -> bool:
        """Whether no hunk may move. In another release or another port, lines may have shifted."""
        return wheel.release == self.patches_written_for and wheel.origin == "repack"

    def variant(self, wheel: Wheel, pinned: Mapping[str, str]) -> dict[str, str]:
        """What from-wheel.yaml is told about the wheel. `pinned` is the config's variant."""
        modules = (
            sorted(self.recipe.glob("repack/runtime/*.py")) if MKL_OPENMP in wheel.links else []
        )
        additions = [
            str(path.relative_to(self.recipe)) for path in (*self.patches(wheel), *modules)
        ]
        return {
            "c_stdlib_version": sysroot_for(wheel.glibc, pinned),
            "wheel_release": wheel.release,
            "wheel_file": wheel.file_name,
            "wheel_sha256": wheel.sha256,
            "wheel_origin": wheel.origin,
            "wheel_links": " ".join(wheel.links),
            "wheel_additions": " ".join(["--exact"] * self.is_exact(wheel) + additions),
        }
