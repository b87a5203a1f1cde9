"""environment.yml, used as its first lines say."""

import shutil

import pytest
from running import complete

from paddle_feedstock import FEEDSTOCK
from paddle_feedstock.fetching import tools
from support import build_locally, output_of


@pytest.mark.heavy
def test_it_detects_text_and_exports_to_onnx(tmp_path):
    output = ("--output-dir", tmp_path / "build_artifacts")
    built = build_locally("linux_64", "--from-wheel", "--python", "3.12", *output)
    assert built.returncode == 0, built.stdout
    shutil.copy(FEEDSTOCK / "environment.yml", tmp_path)
    create = ("env", "create", "--file", "environment.yml", "--prefix", tmp_path / "env")
    own_state = {"CONDA_PKGS_DIRS": tmp_path / "packages", "CONDA_REGISTER_ENVS": "false"}
    output_of(tools.program("smithy", "conda"), *create, env=own_state, cwd=tmp_path)

    python = tmp_path / "env/bin/python"
    output_of(python, "-m", "pip", "check")
    for name in ("paddlepaddle", "numpy"):
        (installer,) = tmp_path.glob(f"env/lib/python3.12/site-packages/{name}-*/INSTALLER")
        assert installer.read_text().strip() == "conda"
    offline = {"prefix": ("unshare", "-rn"), "env": {"HOME": tmp_path}, "cwd": tmp_path}
    complete(python, "text_detection.py", **offline)
    complete(python, "onnx_export.py", **offline)
