"""The packaged engine reads a page on riscv64, with the real PP-OCRv4 models and a real client."""

import json
from pathlib import Path
from typing import Any

from ..fetching import debian, official_wheel, rapidocr
from ..toolbox.messages import Failure
from ..toolbox.processes import Command, run
from ..toolbox.storage import emptied, once
from .recipe_run import PROGRAMS, StandInBuild
from .toolchain import CPUS, TRIPLET, Toolchain

LINES = ("PaddleOCR", "RISC-V", "rv64gc")
# The width of vectors that the library must find on each CPU.
VLEN_OF = {"VLEN 256": 256, "no V": 0}
# A riscv64 Python with what RapidOCR imports, and protobuf for the engine.
CLIENT_PACKAGES = [
    *("python3-opencv", "python3-numpy", "python3-pil", "python3-protobuf"),
    *("python3-pyclipper", "python3-shapely", "python3-yaml"),
]


def draw_page(folder: Path) -> Path:
    page = folder / "page.png"
    run([official_wheel.venv_python(), "-I", PROGRAMS / "draw_page.py", page, *LINES])
    return page


def read_on_x86_64(page: Path, python: Path) -> list[str]:
    """What the Paddle of that Python reads."""
    env = {"PYTHONPATH": rapidocr.module_path(python)}
    lines: list[str] = json.loads(run([python, PROGRAMS / "read_page.py", page], env=env))["lines"]
    return lines


def client_root() -> Path:
    def install(root: Path) -> None:
        debian.unpack(root, "sid", "riscv64", CLIENT_PACKAGES)
        (root / "lib").symlink_to("usr/lib")

    return once("riscv64-ocr-client", CLIENT_PACKAGES, install)


def read_on_riscv64(page: Path, site: Path, cpu: str) -> Any:
    """`site` is a site-packages folder with the stand-in and paddle_kernels."""
    root = client_root()
    libraries = ":".join(f"{root}/usr/lib/{TRIPLET}/{name}" for name in ("blas", "lapack"))
    emulator: Command = [debian.qemu("riscv64"), "-L", root, "-cpu", CPUS[cpu]]
    env = {
        "LD_LIBRARY_PATH": libraries,
        "PADDLE_KERNELS": "1",
        "PYTHONPATH": str(rapidocr.clients()),
        "WHEEL_TEXT": str(official_wheel.text_files()),
        # Compiling the modules is slow under qemu, so the runs share their bytecode.
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(page.with_name("bytecode")),
    }
    program: Command = [root / "usr/bin/python3", "-s", PROGRAMS / "read_page.py", page, site]
    return json.loads(run([*emulator, *program], env=env))


def require_same_text(page: Path, site: Path) -> list[str]:
    """Return the lines, which riscv64 must read as the official x86-64 wheel does."""
    lines = read_on_x86_64(page, official_wheel.venv_python())
    if lines != list(LINES):
        raise Failure(f"x86-64 read {lines} on a page that says {list(LINES)}")
    for cpu, vlen in VLEN_OF.items():
        found, expected = read_on_riscv64(page, site, cpu), {"vlen": vlen, "lines": lines}
        if found != expected:
            raise Failure(f"{cpu}: got {found}, not {expected}")
    return lines


def check_page(built: StandInBuild, toolchain: Toolchain) -> str:
    """use_package has installed the package."""
    (site,) = built.plan.work.glob("installed/lib/python3.??/site-packages")
    lines = require_same_text(draw_page(emptied(built.plan.work / "page")), site)
    return "\n".join(
        [
            "the same text as on x86-64, at VLEN 256 and without vectors",
            "RapidOCR and the packaged engine ran the real PP-OCRv4 models in a riscv64 Python, "
            "under qemu. Only Paddle's binary was stood in for.",
            "The page, as read on riscv64:",
            *(f"  {line}" for line in lines),
        ]
    )
