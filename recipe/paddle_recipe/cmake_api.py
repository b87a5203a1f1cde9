"""Read what a configured CMake build is going to run, from its File API."""

import json
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Compilation:
    """One compiler command line and the sources that share it."""

    sources: list[str]
    language: str
    arguments: list[str]


@dataclass(frozen=True)
class Target:
    compilations: list[Compilation]
    link_arguments: list[str]


@dataclass(frozen=True)
class Project:
    cache: dict[str, str]
    targets: dict[str, Target]

    def target(self, name: str) -> Target:
        if name not in self.targets:
            raise LookupError(f"CMake's reply has no target {name}")
        return self.targets[name]

    @property
    def core(self) -> Compilation:
        """How most of Paddle's kernels are compiled."""
        candidates = [c for c in self.target("phi_core").compilations if c.language == "CXX"]
        if not candidates:
            raise LookupError("CMake's reply has no C++ command for phi_core")
        return max(candidates, key=lambda compilation: len(compilation.sources))


def split(fragments: list[dict[str, str]]) -> list[str]:
    return [word for fragment in fragments for word in shlex.split(fragment["fragment"])]


def read_target(target: dict[str, Any]) -> Target:
    compilations = [
        Compilation(
            [target["sources"][index]["path"] for index in group["sourceIndexes"]],
            group["language"],
            [
                *(f"-D{entry['define']}" for entry in group.get("defines", [])),
                *(
                    ("-isystem" if entry.get("isSystem") else "-I") + entry["path"]
                    for entry in group.get("includes", [])
                ),
                *split(group.get("compileCommandFragments", [])),
            ],
        )
        for group in target.get("compileGroups", [])
    ]
    return Target(compilations, split(target.get("link", {}).get("commandFragments", [])))


def read(build: Path) -> Project:
    replies = build / ".cmake/api/v1/reply"

    def load(entry: dict[str, Any]) -> Any:
        return json.loads((replies / entry["jsonFile"]).read_bytes())

    if not (indexes := list(replies.glob("index-*.json"))):
        raise LookupError(f"CMake left no reply in {replies}")
    index = json.loads(max(indexes).read_bytes())["reply"]
    targets = load(index["codemodel-v2"])["configurations"][0]["targets"]
    return Project(
        {entry["name"]: entry["value"] for entry in load(index["cache-v2"])["entries"]},
        {entry["name"]: read_target(load(entry)) for entry in targets},
    )
