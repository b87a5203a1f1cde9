"""Runs an unchanged RapidOCR. Answers each page with its text, its time and the memory in use."""

import importlib
import os
import re
import time
from pathlib import Path
from typing import Any

from . import pages
from .answering import serve


def mebibytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def main() -> None:
    client = importlib.import_module(os.environ["RAPIDOCR"])
    after_imports = mebibytes("VmRSS")
    # ONNX Runtime would take every core, and RapidOCR would shrink a large page.
    reader = client.RapidOCR(intra_op_num_threads=1, max_side_len=4000)

    def read(seed: int, scale: float) -> dict[str, Any]:
        size = None if scale == 1 else tuple(round(side * scale) for side in pages.USUAL_SIZE)
        page = pages.draw(seed, size)  # type: ignore[arg-type]
        start = time.process_time()
        result, _ = reader(page.image)
        return {
            "seconds": time.process_time() - start,
            "text": pages.text_of(result),
            "drawn": page.text,
            "resident": mebibytes("VmRSS") - after_imports,
            "peak": mebibytes("VmHWM") - after_imports,
        }

    serve(read)


if __name__ == "__main__":
    main()
