"""One build: what the user chose, and what rattler-build renders from it."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from . import RECIPE, tools
from .configs import Config
from .system import Failure, UsageError, cache, once, run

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

    @property
    def platform(self) -> str:
        return self.config.platform

    @property
    def is_cross(self) -> bool:
        return self.platform != tools.NATIVE

    @property
    def work(self) -> Path:
        """The same for every Python, since ccache's keys hold paths below it."""
        return self.output / STATE / (self.platform + ("-wheel" if self.from_wheel else ""))

    @property
    def source_folder(self) -> Path:
        return Path(self.sources).resolve() if self.is_offline else cache() / "sources"  # type: ignore[arg-type]

    @property
    def is_offline(self) -> bool:
        return self.sources is not None and "://" not in self.sources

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
        return (
            once("variant", text, lambda to: (to / "variant.yaml").write_text(text))
            / "variant.yaml"
        )

    @property
    def recipe_arguments(self) -> list[str | Path]:
        recipe = self.recipe_folder / ("from-wheel.yaml" if self.from_wheel else "recipe.yaml")
        return [
            *("--recipe", recipe, "--target-platform", self.platform),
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
        command = [tools.program("build", "rattler-build"), "build", "--render-only"]
        scratch = ("--output-dir", cache() / "render")
        try:
            text = run([*command, *self.recipe_arguments, *scratch], env=self.recipe_environment)
        except Failure as error:
            raise Failure(f"the recipe does not render. Correct it first.\n{error}") from None
        recipe: dict[str, Any] = json.loads(text)[0]["recipe"]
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

    @property
    def is_lenient(self) -> bool:
        return os.environ.get("PADDLE_GATE") == "warn"


STRUCTURAL_KEYS = ("zip_keys", "pin_run_as_build", "target_platform")
