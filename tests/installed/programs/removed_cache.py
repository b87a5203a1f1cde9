"""Use the caches again after a cleaner of temporary files has removed their private folder."""

import functools
import hashlib
import http.server
import os
import shutil
import tempfile
import threading
from pathlib import Path

import paddle
from paddle.dataset.common import DATA_HOME, download

Path("table.txt").write_text("rows")
handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=".")
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
URL = f"http://127.0.0.1:{server.server_port}/table.txt"

USES = (
    paddle.jit.dy2static.utils.get_temp_dir,
    lambda: download(URL, "toy", hashlib.md5(b"rows").hexdigest()),
    lambda: paddle.utils.download.get_path_from_url(URL, DATA_HOME),
)
private = Path(tempfile.gettempdir(), f"paddle-cache-{os.getuid()}")
for use in USES:
    shutil.rmtree(private)
    assert Path(use()).is_relative_to(private)
    assert private.stat().st_mode & 0o777 == 0o700

# Now the name is taken by a folder that others can write.
shutil.rmtree(private)
private.mkdir()
private.chmod(0o777)
(replacement,) = {Path(use()).relative_to(private.parent).parts[0] for use in USES}
assert (private.parent / replacement).stat().st_mode & 0o777 == 0o700
assert not list(private.iterdir())
print("done")
