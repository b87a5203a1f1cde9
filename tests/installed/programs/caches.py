"""caches.py fill|reuse: use each of Paddle's caches. For `reuse`, no server has the files."""

import functools
import hashlib
import http.server
import sys
import threading
import zipfile
from pathlib import Path

import paddle
from paddle.hapi import hub

paddle.save({"weight": paddle.ones([2])}, "served/weights.pdparams")
with zipfile.ZipFile("served/main.zip", "w") as archive:
    archive.mkdir("models-main")
    archive.writestr("models-main/hubconf.py", "def answer():\n    return 42\n")
Path("served/table.txt").write_text("rows")

# The network namespace is this program's own, so the port is free.
URL = "http://127.0.0.1:8000"
if sys.argv[1] == "fill":
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory="served")
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 8000), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()

table = paddle.dataset.common.download(f"{URL}/table.txt", "toy", hashlib.md5(b"rows").hexdigest())
assert Path(table).read_text() == "rows"

weights = paddle.utils.download.get_weights_path_from_url(f"{URL}/weights.pdparams")
assert paddle.load(weights)["weight"].tolist() == [1, 1]
assert paddle.hub.load_state_dict_from_url(f"{URL}/weights.pdparams")["weight"].tolist() == [1, 1]

hub._git_archive_link = lambda *repository, source: f"{URL}/main.zip"
assert paddle.hub.load("someone/models:main", "answer") == 42


@paddle.jit.to_static(full_graph=True)
def magnitude(x):
    if x.sum() < 0:
        x = -x
    return x


assert magnitude(paddle.to_tensor([-3.0])).item() == 3


class Scaled(paddle.nn.Layer):
    def __init__(self):
        super().__init__()
        self.linear = paddle.nn.Linear(2, 2)

    def forward(self, x):
        return self.linear(x)


layer, ones = Scaled(), paddle.ones([1, 2])
expected = layer(ones)
assert paddle.allclose(paddle.incubate.jit.inference(layer)(ones), expected)
print("done")
