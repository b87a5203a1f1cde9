"""Hooks that keep the fixes and the kernels in an application that PyInstaller freezes."""

from pathlib import Path


def hook_folders() -> list[str]:
    return [str(Path(__file__).parent)]
