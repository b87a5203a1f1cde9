"""Keep the import paths of earlier releases, when all modules lay in one folder."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

# Each released module, and the modules that now hold its names.
MOVED = {
    "advice": ["building.cures"],
    "bench": ["commands.bench"],
    "build": ["building.build", "building.runner", "building.workspace", "building.cleaning"],
    "build_modes": ["commands.build_modes"],
    "bump": ["commands.bump"],
    "catalog": ["fetching.catalog"],
    "channel": ["building.channel", "building.indexing"],
    "commits": ["fetching.commits"],
    "conda_build": ["building.conda_build"],
    "configs": ["planning.configs"],
    "credentials": ["fetching.credentials"],
    "debian": ["fetching.debian"],
    "downloads": ["fetching.downloads"],
    "emulation": ["planning.emulation"],
    "inspection": ["commands.inspection"],
    "kept": ["building.kept", "building.cleaning"],
    "measurement": ["commands.measurement"],
    "messages": ["toolbox.messages"],
    "mirrors": ["fetching.mirrors"],
    "official": ["fetching.official_wheel"],
    "own_wheel": ["planning.own_wheel"],
    "plan": ["planning.plan", "planning.configs"],
    "preflight": ["planning.preflight"],
    "processes": ["toolbox.processes"],
    "progress": ["building.progress"],
    "report": ["building.report", "building.progress"],
    "runner": ["building.runner"],
    "selftest": ["commands.selftest"],
    "serving": ["fetching.serving"],
    "settings": ["toolbox.yaml_files"],
    "smithy": ["commands.smithy"],
    "solving": ["planning.solving"],
    "sources": ["fetching.sources", "fetching.downloads"],
    "storage": ["toolbox.storage"],
    "tools": ["fetching.tools"],
    "usage": ["commands.usage"],
    "wheels": ["planning.wheels"],
    "workspace": ["building.workspace", "building.cleaning"],
    "system": ["toolbox.messages", "toolbox.processes", "toolbox.storage"],
}


class MovedModules(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        package, _, module = name.rpartition(".")
        return ModuleSpec(name, self) if package == __package__ and module in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        places = MOVED[module.__name__.rpartition(".")[2]]
        homes = [import_module(f".{place}", __package__) for place in places]
        if len(homes) == 1:
            # Both paths give one object, so a value set through either is seen through both.
            sys.modules[module.__name__] = homes[0]
            return
        for home in reversed(homes):
            vars(module).update({key: value for key, value in vars(home).items() if key[0] != "_"})
