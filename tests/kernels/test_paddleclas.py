"""Models that we did not write: one of each family of architectures in PaddleClas."""

from pathlib import Path

import pytest

import kernels_project
from paddle_feedstock.fetching.rapidocr import unpacked
from support import output_of

PADDLECLAS, FAMILIES = "paddleclas==2.6.0", 70


@pytest.mark.heavy
def test_each_family_agrees_with_eager_mode_and_keeps_the_engine(tmp_path):
    python = kernels_project.venv_with_kernels(tmp_path / "venv")
    program = Path(__file__).with_name("paddleclas_families.py")
    package = unpacked("paddleclas", PADDLECLAS) / "paddleclas"
    env = {"PYTHONPATH": kernels_project.PROJECT / "tests/engine"}
    assert output_of(python, "-B", program, package, env=env).count(" agrees.") >= FAMILIES
