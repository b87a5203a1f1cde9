"""One build: what the user chose, and what rattler-build renders from it."""

import codecs
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from . import RECIPE, tools
from .configs import Config
from .system import Command, Failure, UsageError, cache, once, run

STATE = ".paddle-feedstock"
STRUCTURAL_KEYS = ("zip_keys", "pin_run_as_build", "target_platform")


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

    @property
    def platform(self) -> str:
        return self.config.platform

    @property
    def is_cross(self) -> bool:
        return self.platform != tools.NATIVE

    @property
    def work(self) -> Path:
        """The same for every Python, since ccache's keys hold paths below it."""
        # Not linux-64, which conda would cut out of the folder's URL.
        return self.output / STATE / (self.config.short_name + "-wheel" * self.from_wheel)

    @property
    def source_folder(self) -> Path:
        if self.sources and self.is_offline:
            return Path(self.sources).expanduser().resolve()
        return cache() / "sources"

    @property
    def is_offline(self) -> bool:
        return bool(self.sources and "://" not in self.sources)

    @cached_property
    def variant(self) -> dict[str, str]:
        pinned = YAML(typ="base").load(self.config.file)
        variant = {key: values[0] for key, values in pinned.items() if key not in STRUCTURAL_KEYS}
        if self.python:
            modern = int(self.python.split(".")[1]) >= 13
            abi = f"cp{self.python.replace('.', '')}" if modern else "cpython"
            variant["python"] = f"{self.python}.* *_{abi}"
        if self.scalar:
            variant["paddle_math"] = "scalar"
        return variant | dict(self.overrides)

    @property
    def python_version(self) -> str:
        return self.variant["python"].split(".*")[0]

    @property
    def channels(self) -> list[str]:
        return self.variant["channel_sources"].split(",")

    @property
    def variant_file(self) -> Path:
        text = json.dumps({key: [value] for key, value in self.variant.items()})
        folder = once("variant", text, lambda to: (to / "variant.yaml").write_text(text))
        return folder / "variant.yaml"

    @property
    def recipe_file(self) -> Path:
        return self.recipe_folder / ("from-wheel.yaml" if self.from_wheel else "recipe.yaml")

    @property
    def recipe_arguments(self) -> list[str | Path]:
        return [
            *("--recipe", self.recipe_file, "--target-platform", self.platform),
            *("--variant-config", self.variant_file, "--ignore-recipe-variants"),
            *("--log-style", "plain", "--color", "never"),
        ]

    @property
    def recipe_environment(self) -> dict[str, str]:
        """What the recipes read with env.get and env.exists."""
        if self.from_wheel:
            return {"PADDLE_WHEELS": str(self.source_folder / "wheels")}
        return {"CCACHE_CONFIGPATH": str(self.work / "ccache.conf")} if self.ccache else {}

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
            raise UsageError(f"{self.recipe_file} skips {self.platform}. Choose another config.")
        recipe: dict[str, Any] = outputs[0]["recipe"]
        if not recipe.get("source"):
            raise UsageError(
                f"there is no official wheel for Python {self.python_version}. "
                "Choose another --python, or build from source."
            )
        return recipe

    def requirements(self, section: str) -> list[str]:
        """A bare name in build or host takes the variant's pin, as it does in rattler-build."""
        specs: list[str] = self.rendered["requirements"].get(section, [])
        pins = {name: f"{name} {pin}" for name, pin in self.variant.items()}
        if section == "run":
            pins = {"python": pins["python"]}
        # conda reads a bare version in a pin as a prefix.
        pinned = [pins.get(spec, spec) for spec in specs]
        return [f"{s}.*" if s not in specs and "*" not in s else s for s in pinned]
