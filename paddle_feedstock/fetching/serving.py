"""Serve the checked sources to rattler-build, whose mirrors cannot be file:// URLs."""

import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from ..toolbox.storage import scratch_folder
from . import credentials
from .catalog import Source


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def served(folder: Path, handler: type[QuietHandler] = QuietHandler) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def mirror_config(sources: Sequence[Source], folder: Path) -> Iterator[Path]:
    """Yield a configuration file that points rattler-build at the checked copies."""
    remote = [source for source in sources if (source.url or "").startswith("http")]
    # Every user of the machine can reach a loopback port, but only this one knows the secret.
    secret = secrets.token_hex()
    files = {f"/{source.name}": folder / source.name for source in remote}

    class OnlyTheSources(QuietHandler):
        def translate_path(self, path: str) -> str:
            # rattler-build may put a channel's token before the secret, so that part is ignored.
            return str(files.get(path.partition(secret)[2], ""))

    origins = sorted({urlsplit(source.url or "")[:2] for source in remote})
    with served(folder, OnlyTheSources) as url, scratch_folder() as private:
        lines = [f'"{scheme}://{host}" = ["{url}/{secret}/{host}"]' for scheme, host in origins]
        (private / "mirrors.toml").write_text("\n".join([credentials.mirror_table(), *lines]))
        yield private / "mirrors.toml"
