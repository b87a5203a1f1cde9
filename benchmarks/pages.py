"""Draw pages of known text, each with a size and words of its own. This needs Pillow and numpy."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont  # type: ignore[import-not-found]

# No word has a letter that this font draws like another, as it does l and I.
VOCABULARY = """
    anchor autumn basket border bread bridge carbon center change copper corner desert dragon
    engine farmer father forest garden hammer harbor market meadow number orange paper pepper
    pocket record river season secret spring stone stream summer sunset thunder tomato water winter
"""
USUAL_SIZE = (640, 800)
MARGIN = 24
# A page of this height has one line, which starts at the margin.
ONE_LINE = 90


class Page(NamedTuple):
    image: Image.Image
    lines: list[str]

    @property
    def text(self) -> str:
        """Without spaces, which the recogniser, being made for Chinese, often leaves out."""
        return "".join(self.lines).replace(" ", "")


def text_of(result: Sequence[Sequence[Any]] | None) -> str:
    """What RapidOCR read, in the form of `Page.text`."""
    return "".join(text for _, text, _ in result or ()).replace(" ", "")


def draw(seed: int, size: tuple[int, int] | None = None) -> Page:
    """Without a width and height, each is within a quarter of the usual one."""
    chance = random.Random(seed)
    width, height = size or (round(side * chance.uniform(0.75, 1.25)) for side in USUAL_SIZE)
    page = Page(Image.new("RGB", (width, height), "white"), [])
    pen, top = ImageDraw.Draw(page.image), MARGIN
    while top + (points := chance.randrange(24, 34)) + MARGIN <= height:
        font = ImageFont.load_default(points)
        left = MARGIN + chance.randrange(MARGIN)
        words = chance.sample(VOCABULARY.split(), chance.randrange(2, 6))
        while left + pen.textlength(" ".join(words), font) + MARGIN > width:
            words.pop()
        page.lines.append(" ".join(words))
        pen.text((left, top), page.lines[-1], "black", font)
        top += chance.randrange(2 * points, 3 * points)
    return page


def as_input(seed: int, height: int, width: int) -> Any:
    """A page as a model takes it, or where there is no room for one, the start of a line."""
    if height > ONE_LINE:
        image = draw(seed, (width, height)).image
    else:
        left, top = MARGIN, MARGIN - 6
        image = draw(seed, (640, ONE_LINE)).image.crop((left, top, left + width, top + height))
    return np.ascontiguousarray(np.asarray(image, "float32").transpose(2, 0, 1) / 127.5 - 1)
