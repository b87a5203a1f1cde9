"""Both repacks read pages with the real models, through unchanged clients."""

import re

import pytest
from running import PROGRAMS, complete

from benchmarks import environments, ocr
from benchmarks.reading import paddleocr_models
from paddle_feedstock import FEEDSTOCK
from paddle_feedstock.fetching import rapidocr
from paddle_feedstock.rehearsal import reading
from support import output_of


def test_a_page_is_read_on_x86_64(ours):
    complete(ours, "read_page.py", env={"PYTHONPATH": ocr.module_path(ours)})


@pytest.mark.parametrize("float16", [0, pytest.param(1, marks=pytest.mark.heavy)])
def test_a_small_page_is_read_on_aarch64(arm, float16):
    env = {"PYTHONPATH": ocr.module_path(arm[-1], "aarch64"), "OMP_NUM_THREADS": 1}
    output = output_of(
        *arm, "-B", PROGRAMS / "read_page.py", 256, 96, env=env | {"PADDLE_FLOAT16": float16}
    )
    assert "done" in output.splitlines() and "no effect" not in output, output


@pytest.mark.heavy
def test_paddleocr_reads_in_float16_on_aarch64(arm):
    env = environments.with_paddleocr(arm[-1], "aarch64") | {"PADDLE_FLOAT16": 1}
    # RapidOCR's OpenCV comes first, because PaddleOCR's own needs libGL.
    env["PYTHONPATH"] = f"{rapidocr.module_path(arm[-1], 'aarch64')}:{env['PYTHONPATH']}"
    program, models = PROGRAMS / "read_in_float16.py", paddleocr_models("v6 small det")
    output = output_of(*arm, "-B", program, models, env=env)
    assert "done" in output.splitlines(), output


@pytest.mark.heavy
@pytest.mark.parametrize("options", [["--threads=2"], ["--preload", "--workers=2"]], ids=" ".join)
def test_the_service_of_the_users_page(options, ours, tmp_path):
    manual = (FEEDSTOCK / "docs/users.md").read_text(encoding="utf-8")
    code = re.search(r"`service\.py`.*?```python\n(.*?)```", manual, re.DOTALL)[1]
    (tmp_path / "service.py").write_text(code)
    gunicorn = rapidocr.unpacked("gunicorn", "gunicorn==27.0.1")
    env = {"PYTHONPATH": f"{ocr.module_path(ours)}:{gunicorn}", "HOME": tmp_path}
    print(complete(ours, "serve_pages.py", 1000, *options, env=env, cwd=tmp_path, timeout=1200))


def test_the_package_reads_the_rehearsals_page_as_riscv64_must(ours, tmp_path):
    assert reading.read_on_x86_64(reading.draw_page(tmp_path), ours) == list(reading.LINES)
