"""The official wheel: the reference for patches, results and speed."""

import zipfile
from pathlib import Path

from . import configs, sources, tools
from .plan import Plan
from .system import Failure, cache, once, run, say


def plan() -> Plan:
    return Plan(configs.find("linux_64"), cache(), from_wheel=True)


def wheel() -> Path:
    (source,) = sources.listed(plan())
    try:
        return sources.fetch(source, cache() / "sources")
    except Failure as error:
        raise Failure(sources.describe(str(error), [source.name])) from None


def extract_text(archive: Path, folder: Path) -> None:
    """Everything that a patch or a compiler can read."""
    with zipfile.ZipFile(archive) as files:
        files.extractall(
            folder, [name for name in files.namelist() if ".so" not in Path(name).suffixes]
        )


def text_files() -> Path:
    return once("wheel-text", sources.listed(plan()), lambda to: extract_text(wheel(), to))


def venv_python() -> Path:
    """A plain venv into which pip has installed the wheel."""

    def install(venv: Path) -> None:
        base = tools.environment("python", [f"python={plan().python_version}"])
        say("Installing the official wheel into a venv, once")
        run([base / "bin/python", "-m", "venv", venv])
        run([venv / "bin/python", "-m", "pip", "install", wheel()])

    return once("official-venv", sources.listed(plan()), install) / "bin/python"
