"""A mirror on loopback that wants a password, or a token in the middle of its path."""

import base64
from contextlib import contextmanager

from rattler.package_streaming import extract

from paddle_feedstock.fetching import serving
from support import contents

MARK = "s3cr3t"
PASSWORD, TOKEN = f"{MARK}/[p@ß€ {MARK}#?$HOME:{MARK}", f"tk-{MARK}-0123456789"
# Nothing listens here, so whatever does not go to the mirror fails.
NO_OTHER_HOST = {"HTTPS_PROXY": "http://127.0.0.1:1", "NO_PROXY": "127.0.0.1"}


@contextmanager
def guarded(folder, answer=serving.QuietHandler.do_GET, password=PASSWORD):
    login = "Basic " + base64.b64encode(f"me:{password}".encode()).decode()

    class Handler(serving.QuietHandler):
        def do_GET(self):
            has_token = self.path.startswith(f"/conda/t/{TOKEN}/")
            if not (has_token or self.headers["Authorization"] == login):
                return self.send_error(401)
            self.path = self.path.removeprefix("/conda").removeprefix(f"/t/{TOKEN}")
            return answer(self)

    with serving.served(folder, Handler) as url:
        yield f"{url}/conda"


def with_password(url, password=PASSWORD):
    return url.replace("//", f"//me:{password}@", 1)


def with_token(url):
    return f"{url}/t/{TOKEN}"


def assert_no_secret(result, output, tmp_path):
    assert MARK not in result.stdout
    files = contents(output)
    for package in output.glob("linux-64/*.conda"):
        extract(package, tmp_path / "package")
        files |= contents(tmp_path / "package/info")
    assert not [name for name, content in files.items() if MARK.encode() in content]
