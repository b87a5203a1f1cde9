"""Writes C++ files, with the imports that Paddle's own generators have."""

from pathlib import Path

import jinja2
import yaml

# Like some of Paddle's files, these use uint8_t without <cstdint>, and cause a warning.
TEMPLATE = jinja2.Template("int Filler{{ number }}(uint8_t unused) { return {{ number }}; }\n")
SETTINGS = yaml.safe_load("count: 24")

for number in range(SETTINGS["count"]):
    Path(f"filler{number}.cc").write_text(TEMPLATE.render(number=number))
