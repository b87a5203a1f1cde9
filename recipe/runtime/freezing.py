"""Tell PyInstaller where hook-paddle.py is, through the `pyinstaller40` entry point."""

from pathlib import Path

from paddle_kernels import pyinstaller


def hook_folders() -> list[str]:
    return [str(Path(__file__).parent), *pyinstaller.hook_folders()]
