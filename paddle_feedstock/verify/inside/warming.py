"""Do once, before the first fork, what nearly every example would otherwise do again.

An emulator translates each piece of code when it first runs, and a child's translations are lost.
"""

import json
import tempfile
from pathlib import Path

from . import observing

# It starts no thread, since a forked child would lose it.
TYPICAL_EXAMPLE = """
import numpy as np
import paddle

paddle.seed(int(np.random.RandomState(0).randint(9)))
x = paddle.to_tensor([[1.0, 2.0], [3.0, 4.0]], dtype="float32") + paddle.rand([2, 2])
indices = paddle.arange(4).reshape([2, 2]).astype("float64")
layer = paddle.nn.LayerNorm(2)
print(layer(x * paddle.randn([2])).sum(), paddle.ones([2])[0], x.shape, paddle.to_tensor([1]))
"""


def warm_up() -> None:
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:
        file = Path(folder, "example.py")
        file.write_text(TYPICAL_EXAMPLE)
        json.dumps(observing.run(file, "typical"))
