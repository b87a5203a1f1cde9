"""read_page FILE [SITE]: print what unchanged RapidOCR reads, as JSON.

With SITE, the engine in that site-packages folder runs the models, and Paddle is stood in for.
"""

import json
import sys

page, *site = sys.argv[1:]
report: dict[str, object] = {}
if site:
    import inference_stand_in  # type: ignore[import-not-found]

    report["vlen"] = inference_stand_in.install(*site).paddle_kernels_vlen()

from rapidocr_paddle import RapidOCR  # type: ignore[import-not-found]  # noqa: E402

# By default RapidOCR enlarges the page and pads each line, which would take minutes under qemu.
reader = RapidOCR(det_limit_type="max", rec_img_shape=[3, 48, 48], use_cls=False)
report["lines"] = [text for _, text, _ in reader(page)[0] or ()]
print(json.dumps(report))
