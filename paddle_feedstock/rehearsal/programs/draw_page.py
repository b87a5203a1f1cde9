"""draw_page FILE LINE...: draw the lines on a page just large enough for them."""

import sys

from PIL import Image, ImageDraw, ImageFont  # type: ignore[import-not-found]

file, *lines = sys.argv[1:]
page = Image.new("RGB", (160, 16 + 40 * len(lines)), "white")
for index, line in enumerate(lines):
    ImageDraw.Draw(page).text((12, 12 + 40 * index), line, "black", ImageFont.load_default(26))
page.save(file)
