"""Make a detector of dark ink that resizes as PP-OCR's do, and have PaddleOCR find two words."""

import json
from pathlib import Path

import numpy as np
import paddle
from paddle import nn
from paddleocr import TextDetection
from PIL import Image, ImageDraw, ImageFont

NAME = "PP-OCRv5_mobile_det"
SETTINGS = {
    "Global": {"model_name": NAME},
    "PreProcess": {
        "transform_ops": [
            {"DecodeImage": {"channel_first": False, "img_mode": "BGR"}},
            {"DetResizeForTest": {"resize_long": 320}},
            {"NormalizeImage": {"mean": [1, 1, 1], "std": [1, 1, 1]}},
            {"ToCHWImage": None},
        ]
    },
    "PostProcess": {"name": "DBPostProcess", "thresh": 0.3, "box_thresh": 0.6, "unclip_ratio": 1.0},
}

# White is 0 and black is -1, so this is positive wherever there is ink nearby.
ink = nn.Conv2D(3, 1, 12, stride=4, padding=4)
ink.weight.set_value(paddle.full(ink.weight.shape, -0.5))
ink.bias.set_value(paddle.full([1], -5.0))
model = nn.Sequential(ink, nn.Upsample(scale_factor=4), nn.Sigmoid())
paddle.jit.save(model, "detector/inference", [paddle.static.InputSpec([None, 3, None, None])])
# JSON is YAML.
Path("detector/inference.yml").write_text(json.dumps(SETTINGS))

page = Image.new("RGB", (320, 192), "white")
pen, font = ImageDraw.Draw(page), ImageFont.load_default(28)
words = {"conda": (30, 30), "ocean": (170, 120)}
for word, corner in words.items():
    pen.text(corner, word, fill="black", font=font)
page.save("page.png")

(result,) = TextDetection(model_name=NAME, model_dir="detector").predict("page.png")
found = sorted([*box.min(0), *box.max(0)] for box in np.array(result["dt_polys"]))
expected = [pen.textbbox(corner, word, font=font) for word, corner in words.items()]
np.testing.assert_allclose(found, expected, atol=20)
print("done")
