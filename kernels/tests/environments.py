"""Other Pythons and other Paddles, made of links to the ones at hand."""

import sys
from importlib.util import find_spec
from pathlib import Path

from machines import output_of

PADDLE = Path(find_spec("paddle").origin).parent
PIP_INSTALL = ("-m", "pip", "install", "--no-build-isolation", "--no-index")


def new_venv(folder, without=()):
    """A venv that can import all that this Python can, but for paddle_kernels. Gives its Python."""
    output_of(sys.executable, "-m", "venv", "--without-pip", folder)
    borrowed = folder / "borrowed"
    borrowed.mkdir()
    sites = [Path(path) for path in sys.path if any(Path(path).glob("*.dist-info"))]
    for name, entry in {
        entry.name: entry for site in sites[::-1] for entry in site.iterdir()
    }.items():
        if not name.startswith(("paddle_kernels", *without)):
            (borrowed / name).symlink_to(entry)
    (site,) = folder.glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text(f"{borrowed}\n")
    return folder / "bin/python"


def relabelled_paddle(folder, **changes):
    """Put a Paddle into the folder whose version module says otherwise. Gives its package."""
    package = folder / "paddle"
    (package / "version").mkdir(parents=True)
    for entry in PADDLE.iterdir():
        if entry.name not in ("version", "__pycache__"):
            (package / entry.name).symlink_to(entry)
    lines = (PADDLE / "version/__init__.py").read_text().splitlines()
    names = [line.partition("=")[0].rstrip() for line in lines]
    for name, value in changes.items():
        lines[names.index(name)] = f"{name} = {value!r}"
    (package / "version/__init__.py").write_text("\n".join(lines))
    return package
