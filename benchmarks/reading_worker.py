"""Runs an unchanged OCR client. Answers each page with its text, its time and the memory in use."""

import importlib
import os
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from . import pages
from .answering import serve

# It takes a page's image, and gives the text in the form of `Page.text`.
Reader = Callable[[Any], str]


def mebibytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def rapidocr(client: str) -> Reader:
    # ONNX Runtime would take every core, and RapidOCR would shrink a large page.
    reader = importlib.import_module(client).RapidOCR(intra_op_num_threads=1, max_side_len=4000)
    return lambda image: pages.text_of(reader(image)[0])


def paddleocr(engine: str, models: Path) -> Reader:
    onnx: dict[str, Any] = {"engine": engine, "engine_config": {"intra_op_num_threads": 1}}
    reader = importlib.import_module("paddleocr").PaddleOCR(
        text_detection_model_name="PP-OCRv6_small_det",
        text_detection_model_dir=str(models / "det"),
        text_recognition_model_name="PP-OCRv6_small_rec",
        text_recognition_model_dir=str(models / "rec"),
        use_doc_orientation_classify=False,
        use_doc_unwarping=False,
        use_textline_orientation=False,
        **(onnx if engine == "onnxruntime" else {"cpu_threads": 1}),
    )
    return lambda image: "".join(reader.predict(np.array(image))[0]["rec_texts"]).replace(" ", "")


def main() -> None:
    client, models = os.environ["CLIENT"], os.environ.get("MODELS")
    reader = paddleocr(client, Path(models)) if models else rapidocr(client)

    def read(seed: int, scale: float) -> dict[str, Any]:
        size = None if scale == 1 else tuple(round(side * scale) for side in pages.USUAL_SIZE)
        page = pages.draw(seed, size)  # type: ignore[arg-type]
        start = time.process_time()
        text = reader(page.image)
        return {
            "seconds": time.process_time() - start,
            "text": text,
            "drawn": page.text,
            "resident": mebibytes("VmRSS"),
            "peak": mebibytes("VmHWM"),
        }

    serve(read)


if __name__ == "__main__":
    main()
