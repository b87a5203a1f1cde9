"""Both repacks read a page with the real PP-OCRv4 models, through an unchanged RapidOCR."""

from running import PROGRAMS, complete

from benchmarks import ocr
from support import output_of


def test_a_page_is_read_on_x86_64(ours):
    complete(ours, "read_page.py", env={"PYTHONPATH": ocr.module_path(ours)})


def test_a_small_page_is_read_on_aarch64(arm):
    env = {"PYTHONPATH": ocr.module_path(arm[-1], "aarch64"), "OMP_NUM_THREADS": 1}
    output = output_of(*arm, "-B", PROGRAMS / "read_page.py", 256, 96, env=env)
    assert "done" in output.splitlines(), output
