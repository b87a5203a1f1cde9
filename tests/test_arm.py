"""Real Paddle for aarch64: cross-built, tested under qemu, installed and computing."""

import re

from support import output_of

WORK = """
import importlib.util, platform, numpy as np, paddle
assert platform.machine() == "aarch64" and not importlib.util.find_spec("safetensors")
paddle.utils.run_check()
matrix = paddle.rand([8, 5], dtype="float64")
q, r = paddle.linalg.qr(matrix)
u, s, vh = paddle.linalg.svd(matrix)
assert paddle.allclose(q @ r, matrix) and paddle.allclose(u * s @ vh, matrix)
"""


def test_the_installed_package_computes(arm):
    assert "installed successfully" in output_of(*arm, "-c", WORK)


def test_its_build_ran_the_audit_and_every_package_test(arm_channel):
    report = max(arm_channel.glob("logs/linux-aarch64-*-wheel-*.md")).read_text()
    assert report.startswith("# Built")
    assert "paddlepaddle 3.2.2 repack_py313" in report
    for result in ("audit: passed", "cover every library", "pip check passed"):
        assert result in report
    assert re.search(r"- \d+ passed(, \d+ warnings?)? in", report)
