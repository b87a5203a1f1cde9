"""Unchanged OCR clients on this package and on ONNX Runtime, reading pages that all differ."""

import json
from collections.abc import Callable
from contextlib import ExitStack
from difflib import SequenceMatcher
from functools import cache, partial
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from paddle_feedstock.commands.measurement import Result
from paddle_feedstock.toolbox.messages import Failure, say
from paddle_feedstock.toolbox.storage import once

from . import BOTH_DETECTORS, environments, ocr, timing

PAGES, LONG_RUN, EARLY_PAGES = 12, 500, 100
# The models themselves misread a letter now and then.
LEAST_LIKENESS = 0.95
PADDLE, ONNX_RUNTIME = "paddle", "onnxruntime"


class Reading(NamedTuple):
    seconds: float
    text: str
    drawn: str
    # Of the whole process, in MiB.
    resident: float
    peak: float


def likeness(page: Reading) -> float:
    return SequenceMatcher(None, page.text, page.drawn, autojunk=False).ratio()


def paddleocr_models(detector: str) -> Path:
    """A folder for each model, as PaddleOCR's own downloads have it."""
    characters = (environments.v6_weights() / "ppocrv6_dict.txt").read_text("utf-8").split("\n")
    decode = {"DecodeImage": {"channel_first": False, "img_mode": "BGR"}}
    steps = {
        "det": (
            [decode, {"DetResizeForTest": {}}, {"NormalizeImage": {}}, {"ToCHWImage": None}],
            {"name": "DBPostProcess"},
        ),
        "rec": (
            [decode, {"RecResizeImg": {"image_shape": [3, 48, 320]}}],
            {"name": "CTCLabelDecode", "character_dict": list(filter(None, characters))},
        ),
    }
    files = {
        "det": environments.exported_model(detector),
        "rec": environments.exported_model("v6 small rec"),
    }

    def gather(folder: Path) -> None:
        for kind, (before, after) in steps.items():
            (folder / kind).mkdir()
            for suffix in ("json", "pdiparams", "onnx"):
                (folder / kind / f"inference.{suffix}").symlink_to(f"{files[kind]}.{suffix}")
            settings = {"PreProcess": {"transform_ops": before}, "PostProcess": after}
            settings["Global"] = {"model_name": f"PP-OCRv6_small_{kind}"}
            # JSON is YAML.
            text = json.dumps(settings, ensure_ascii=False)
            (folder / kind / "inference.yml").write_text(text, "utf-8")

    return once("paddleocr-models", files, gather)


def settings_for(python: Path, back_end: str, detector: str) -> dict[str, str]:
    if not detector:
        return {"CLIENT": f"rapidocr_{back_end}", "PYTHONPATH": ocr.module_path(python)}
    models = str(paddleocr_models(detector))
    return {"CLIENT": back_end, "MODELS": models, **environments.with_paddleocr(python)}


@cache
def read(
    repack: Path, back_ends: tuple[str, ...], detector: str, pages: int, area: int = 1
) -> list[list[Reading]]:
    """Each back end's readings. They take turns, page by page, and must read the same text."""
    say(f"Reading {pages} pages with {' and '.join(back_ends)}")
    with ExitStack() as stack:

        @cache
        def worker(back_end: str) -> Callable[..., Any]:
            python = repack if back_end == PADDLE else environments.rivals()
            settings = {"OPENCV_FOR_THREADS_NUM": "1", **settings_for(python, back_end, detector)}
            return stack.enter_context(timing.worker(python, "reading_worker", 1, settings))

        def reading(back_end: str, seed: int) -> Reading:
            return Reading(**worker(back_end)(seed, area**0.5))

        rounds = []
        for seed in range(pages):
            rounds.append([reading(back_end, seed) for back_end in back_ends])
            texts = {page.text for page in rounds[-1]}
            if likeness(rounds[-1][0]) < LEAST_LIKENESS:
                if pages < LONG_RUN:
                    raise Failure(f"page {seed} was misread: {texts}")
                # Over many pages the models lose a line. The rival must then lose it too.
                texts.add(reading(ONNX_RUNTIME, seed).text)
            if len(texts) > 1:
                raise Failure(f"the back ends read page {seed} differently: {texts}")
    if (average := mean(likeness(first) for first, *_ in rounds)) < LEAST_LIKENESS:
        raise Failure(f"the text that was read is only {average:.0%} like the drawn text.")
    return [list(readings) for readings in zip(*rounds, strict=True)]


def speed(detector: str, name: str, repack: Path) -> Result:
    both = read(repack, (ONNX_RUNTIME, PADDLE), detector, PAGES)
    theirs, ours = (1000 * mean(page.seconds for page in pages) for pages in both)
    return Result(name, theirs, ours)


def peak_memory(detector: str, name: str, repack: Path) -> Result:
    theirs, ours = read(repack, (ONNX_RUNTIME, PADDLE), detector, PAGES)
    first = {"first page, baseline": theirs[0].peak, "first page, ours": ours[0].peak}
    return Result(name, theirs[-1].peak, ours[-1].peak, first)


def large_page(name: str, repack: Path) -> Result:
    theirs, ours = read(repack, (ONNX_RUNTIME, PADDLE), "", 1, area=10)
    return Result(name, theirs[-1].peak, ours[-1].peak)


def long_run(name: str, repack: Path) -> Result:
    (pages,) = read(repack, (PADDLE,), "", LONG_RUN)
    early, late = pages[EARLY_PAGES : 2 * EARLY_PAGES], pages[-EARLY_PAGES:]
    before, after = (mean(page.resident for page in part) for part in (early, late))
    return Result(name, before, after, {"peak": pages[-1].peak})


# The detector of each client. RapidOCR has its own, of PP-OCRv4.
CLIENTS = {
    "PaddleOCR, v6 small": "v6 small det",
    "PaddleOCR, medium detector": BOTH_DETECTORS,
    "RapidOCR": "",
}
# Each case is called with its own name, and the package's Python.
CASES: dict[str, Callable[[str, Path], Result]] = {
    **{
        f"{client}, {figure}, against ONNX Runtime": partial(measure, detector)
        for client, detector in CLIENTS.items()
        for figure, measure in (("a page", speed), ("peak memory", peak_memory))
    },
    "RapidOCR, peak memory on a tenfold page, against ONNX Runtime": large_page,
    "RapidOCR, memory over pages 401 to 500, against 101 to 200": long_run,
}
