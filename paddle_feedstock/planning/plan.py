"""One build: what the user chose, and what rattler-build renders from it."""

import codecs
import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from paddle_recipe import platforms

from .. import RECIPE
from ..fetching import catalog, mirrors, tools, wheels
from ..toolbox.messages import Failure, UsageError
from ..toolbox.processes import Command, run
from ..toolbox.storage import cache, once
from .configs import Config, available

STATE = ".paddle-feedstock"


@dataclass(frozen=True)
class Plan:
    config: Config
    output: Path
    python: str | None = None
    from_wheel: bool = False
    scalar: bool = False
    ccache: bool = True
    tool: str = "rattler-build"
    # A folder made by `fetch`, or the URL of one.
    sources: str | None = None
    overrides: Mapping[str, str] = field(default_factory=dict)
    recipe_folder: Path = RECIPE
    # With from_wheel, this takes the place of the official wheel.
    own_wheel: wheels.Wheel | None = None
    # For a package that is finished, and only tested again.
    tests_only: bool = False
    # Only riscv64 goes without SLEEF unless asked.
    sleef: bool = False
    # The rehearsal keeps several builds of one platform, in work folders that this tells apart.
    work_suffix: str = ""

    @property
    def platform(self) -> str:
        return self.config.platform

    @property
    def is_cross(self) -> bool:
        return self.platform != tools.NATIVE

    @property
    def compiles_paddle(self) -> bool:
        return not (self.from_wheel or self.tests_only)

    @property
    def work(self) -> Path:
        """The work folder. All Pythons share it, since ccache's keys hold paths below it."""
        # The name has linux_64, because conda would cut linux-64 out of the folder's URL.
        route = "-test" if self.tests_only else "-wheel" * self.from_wheel
        return self.output / STATE / f"{self.config.short_name}{route}{self.work_suffix}"

    @property
    def source_folder(self) -> Path:
        if self.own_wheel:
            return self.work / "brought"
        if self.sources and self.is_offline:
            return Path(self.sources).expanduser().resolve()
        return cache() / "sources"

    @property
    def is_offline(self) -> bool:
        return bool(self.sources and "://" not in self.sources)

    @cached_property
    def table(self) -> wheels.Table:
        return wheels.Table(self.recipe_folder)

    @cached_property
    def wheel(self) -> wheels.Wheel:
        return self.own_wheel or self.table.official(self.platform, self.python_version)

    @cached_property
    def variant(self) -> dict[str, str]:
        variant = self.config.read()
        if self.python_version != self.config.python:
            modern = int(self.python_version.split(".")[1]) >= 13
            abi = f"cp{self.python_version.replace('.', '')}" if modern else "cpython"
            variant["python"] = f"{self.python_version}.* *_{abi}"
        if self.scalar:
            variant["paddle_math"] = "scalar"
        elif self.sleef and self.platform == platforms.RISCV64.subdir:
            variant["paddle_math"] = "vector_sleef"
        variant |= self.overrides
        if self.from_wheel:
            variant |= self.table.variant(self.wheel, variant)
        channels = variant["channel_sources"].split(",")
        return variant | {"channel_sources": ",".join(map(mirrors.address, channels))}

    @property
    def python_version(self) -> str:
        if self.own_wheel:
            return self.own_wheel.python
        return self.overrides.get("python", "").split(".*")[0] or self.python or self.config.python

    @property
    def channels(self) -> list[str]:
        return self.variant["channel_sources"].split(",")

    @property
    def variant_file(self) -> Path:
        # Without the channels, a package has the same name whichever mirror it was built from.
        lists = {key: [value] for key, value in self.variant.items() if key != "channel_sources"}
        text = json.dumps(lists)
        folder = once("variant", text, lambda to: (to / "variant.yaml").write_text(text))
        return folder / "variant.yaml"

    @property
    def recipe_file(self) -> Path:
        return self.recipe_folder / ("from-wheel.yaml" if self.from_wheel else "recipe.yaml")

    @property
    def tool_arguments(self) -> list[str]:
        channels = [f"--channel={channel}" for channel in self.channels]
        return [*channels, "--log-style", "plain", "--color", "never"]

    @property
    def recipe_arguments(self) -> list[str | Path]:
        return [
            *("--recipe", self.recipe_file, "--target-platform", self.platform),
            *("--variant-config", self.variant_file, "--ignore-recipe-variants"),
            *self.tool_arguments,
        ]

    @property
    def recipe_environment(self) -> dict[str, str]:
        """The variables that the recipes and their scripts read."""
        env = {}
        if self.from_wheel:
            env["PADDLE_WHEELS"] = str(self.source_folder / "wheels")
        elif self.ccache:
            env["CCACHE_CONFIGPATH"] = str(self.work / "ccache.conf")
            if tools.ON_RISCV64:
                env["PADDLE_CCACHE"] = shutil.which("ccache") or "ccache"
        if tools.ON_RISCV64 and not self.tests_only:
            env["PADDLE_HIGHWAY"] = str(tools.highway(self.channels))
        return env

    @cached_property
    def rendered(self) -> dict[str, Any]:
        if self.recipe_file.read_bytes().startswith(codecs.BOM_UTF8):
            raise Failure(f"{self.recipe_file} starts with a byte order mark. Save it without one.")
        command: Command = [
            *(tools.program("build", "rattler-build"), "build", "--render-only"),
            *(*self.recipe_arguments, "--output-dir", cache() / "render"),
        ]
        try:
            outputs = json.loads(run(command, env=self.recipe_environment))
        except Failure as error:
            raise Failure(f"{self.recipe_file} does not render. Correct it.\n{error}") from None
        if not outputs:
            raise UsageError(
                f"{self.recipe_file} skips Python {self.python_version} on {self.platform}, and "
                "says why under `skip:`. Choose another config or --python."
            )
        recipe: dict[str, Any] = outputs[0]["recipe"]
        return recipe

    @property
    def downloaded_entries(self) -> list[dict[str, Any]]:
        """The recipe's sources but for kernels/, which lies in the feedstock and has no hash."""
        return [entry for entry in self.rendered["source"] if "url" in entry or "sha256" in entry]

    @property
    def downloads(self) -> list[catalog.Source]:
        return list(map(catalog.for_entry, self.downloaded_entries))

    def requirements(self, section: str) -> list[str]:
        """A section's specs with the variant's pins, but without run exports.

        rattler-build solves the real ones. These serve to name every package that is missing.
        """
        listed = self.rendered["requirements"].get(section, [])
        # A pin_compatible has no version until the host environment is solved.
        specs = [spec for spec in listed if isinstance(spec, str)]
        pins = {name: f"{name} {pin}" for name, pin in self.variant.items()}
        if section == "run":
            pins = {"python": pins["python"]}
        # conda reads a bare version in a pin as a prefix.
        pinned = [pins.get(spec, spec) for spec in specs]
        return [f"{s}.*" if s not in specs and "*" not in s else s for s in pinned]


def all_downloads(recipe_folder: Path = RECIPE) -> list[catalog.Source]:
    """The sources of every config, then every wheel that --from-wheel can take."""
    plans = [Plan(config, cache(), recipe_folder=recipe_folder) for config in available()]
    tarballs = dict.fromkeys(source for plan in plans for source in plan.downloads)
    return [*tarballs, *map(catalog.for_wheel, wheels.Table(recipe_folder).current())]
