"""The real repack, installed from its channel by the tools that users have."""

import os
import re

import pytest

from paddle_feedstock.fetching import tools
from support import assert_succeeds, feedstock, hosting, output_of

COMPUTE = """
import paddle
paddle.utils.run_check()
matrix = paddle.rand([8, 5], dtype="float64")
q, r = paddle.linalg.qr(matrix)
assert paddle.allclose(q @ r, matrix)
"""


def assert_computes(prefix):
    assert "installed successfully" in output_of(prefix / "bin/python", "-c", COMPUTE)


def test_conda_installs_it_over_http(channel, tmp_path):
    conda, prefix = tools.program("smithy", "conda"), tmp_path / "environment"
    (prefix / "conda-meta").mkdir(parents=True)
    (prefix / "conda-meta/history").touch()
    env = {"CONDA_PKGS_DIRS": tmp_path / "packages", "CONDA_REGISTER_ENVS": "false"}
    with hosting(channel) as host:
        channels = ("--override-channels", "-c", host.url, "-c", "conda-forge")
        output_of(conda, "install", "--yes", "--prefix", prefix, *channels, "paddlepaddle", env=env)
    assert [path for path in host.requests if path.startswith("/linux-64/paddlepaddle-")]
    assert_computes(prefix)


@pytest.mark.heavy
def test_micromamba_installs_it_from_the_folder(channel, tmp_path):
    micromamba, prefix = tools.program("test", "micromamba"), tmp_path / "environment"
    output_of(
        *(micromamba, "create", "--yes", "--root-prefix", tmp_path / "root", "--prefix", prefix),
        *("--override-channels", "-c", channel.as_uri(), "-c", "conda-forge", "paddlepaddle"),
        # This build of micromamba would trust only the certificates of its own environment.
        *(("--ssl-verify", trusted) if (trusted := os.environ.get("SSL_CERT_FILE")) else ()),
        env={"MAMBA_REGISTER_ENVS": "false"},
    )
    assert_computes(prefix)


@pytest.mark.heavy
def test_the_finished_package_passes_the_audit(channel):
    (package,) = channel.glob("linux-64/paddlepaddle-*-repack_py313*.conda")
    assert_succeeds(feedstock("audit", package), "audit: passed")


def test_its_report_shows_the_audit_and_the_package_tests(channel):
    report = max(channel.glob("logs/*-wheel-*.md")).read_text()
    assert report.startswith("# Built")
    results = report.partition("## Gate, audit and tests")[2]
    for result in ("audit: passed", "imports test passed", "pip check passed"):
        assert result in results
    assert re.search(r"- \d+ passed", results)
