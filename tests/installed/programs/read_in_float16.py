"""read_in_float16.py MODELS: have an unchanged PaddleOCR read a line under PADDLE_FLOAT16=1."""

import sys
from pathlib import Path
from unittest.mock import patch

from benchmarks import pages, reading_worker
from paddle_kernels.engine import rewriting

page = pages.draw(0, (256, 96))
with patch.object(rewriting, "halved", wraps=rewriting.halved) as halved:
    text = reading_worker.paddleocr("paddle", Path(sys.argv[1]))(page.image)
assert halved.call_count == 2, "the detector and the recogniser must both be in float16"
assert page.text and text == page.text, (text, page.lines)
print(*page.lines, "done", sep="\n")
