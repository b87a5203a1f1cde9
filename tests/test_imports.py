"""Imports point one way, between the driver's folders and between the repository's projects."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest

from paddle_feedstock import FEEDSTOCK, PACKAGE

# A module may import from its own layer and from those before it.
LAYERS = [
    *("toolbox", "fetching", "planning", "building", "verify", "rehearsal"),
    *("commands", "cli", "__main__"),
]


def name_of(file):
    return ".".join(file.relative_to(FEEDSTOCK).with_suffix("").parts).removesuffix(".__init__")


def imported_by(file):
    """Every name that the file imports, inside its functions too."""
    package = ".".join(file.relative_to(FEEDSTOCK).parent.parts)
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)


@pytest.fixture(scope="module")
def graph():
    """Each module of the driver, and the others that it imports."""
    files = {name_of(file): file for file in PACKAGE.rglob("*.py")}
    return {
        module: {name if name in files else name.rpartition(".")[0] for name in imported_by(file)}
        & (files.keys() - {module})
        for module, file in files.items()
    }


def layer_of(module):
    return LAYERS.index(module.split(".")[1]) if "." in module else -1


def test_no_module_imports_from_a_later_layer(graph):
    assert "paddle_feedstock.building.build" in graph["paddle_feedstock.cli"]
    pairs = [(module, other) for module, others in graph.items() for other in others]
    assert [(module, other) for module, other in pairs if layer_of(other) > layer_of(module)] == []


def test_no_modules_import_each_other(graph):
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [("recipe", {"paddle_feedstock"}), ("kernels", {"paddle_feedstock", "paddle_recipe"})],
)
def test_the_recipe_and_the_kernels_stand_alone(folder, forbidden):
    files = list((FEEDSTOCK / folder).rglob("*.py"))
    assert files
    for file in files:
        assert not {name.partition(".")[0] for name in imported_by(file)} & forbidden, file
