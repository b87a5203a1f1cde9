"""rattler-build uploads to a loopback mock of the Anaconda server's API."""

import json
from types import SimpleNamespace

import pytest

from paddle_feedstock.fetching import serving
from support import assert_fails, assert_succeeds, feedstock, isolated

TOKEN = "ab-01234567-not-a-real-token"


@pytest.fixture
def server(tmp_path):
    state = SimpleNamespace(stored=[], committed=[], is_down=False)

    class Handler(serving.QuietHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            _, action, *rest = self.path.split("/")
            credential = self.headers.get("Authorization")
            status, reply = 200, {}
            if state.is_down:
                status = 503
            elif action == "storage":
                state.stored.append(body)
            elif credential != f"token {TOKEN}":
                status, reply = 401, {"error": f"Invalid {credential}"}
            elif action == "stage" and rest in state.committed:
                status = 409
            elif action == "stage":
                reply = {"post_url": f"{state.url}/storage", "form_data": {}, "dist_id": "1"}
            elif action == "commit":
                state.committed.append(rest)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode() * (self.command != "HEAD"))

        do_GET = do_HEAD = do_PATCH = do_POST = answer

    with serving.served(tmp_path, Handler) as state.url:
        yield state


def upload(output, server, token):
    env = {"ANACONDA_SERVER_URL": server.url, "ANACONDA_API_KEY": token}
    result = feedstock("upload", "owner", "--output-dir", output, env=env)
    assert token not in result.stdout
    return result


def test_only_tested_packages_are_uploaded_and_only_once(toy, server):
    assert_succeeds(toy.build(env={"ANACONDA_API_KEY": TOKEN}))
    toy.write_recipe(script="env", test="env; false")
    assert_fails(toy.build("--python", "3.12", env={"ANACONDA_API_KEY": TOKEN}))
    assert not [log for log in toy.output.glob("logs/*") if TOKEN in log.read_text()]
    (package,) = toy.output.glob("linux-64/*.conda")

    assert_fails(upload(toy.output, server, "ab-expired"), "Check the token and the owner")
    assert_succeeds(upload(toy.output, server, TOKEN), f"Uploaded {package.name}")
    assert_succeeds(upload(toy.output, server, TOKEN), "Raise the build number")
    assert server.committed == [["owner", "paddlepaddle", "1.0", "linux-64", package.name]]
    (form,) = server.stored
    assert package.read_bytes() in form


def test_a_server_that_is_down_is_not_blamed_on_the_token(toy, server):
    assert_succeeds(toy.build())
    server.is_down = True
    result = upload(toy.output, server, TOKEN)
    assert_fails(result, "The server has a fault")
    assert "Check the token" not in result.stdout


def test_without_a_token_the_upload_is_skipped(tmp_path):
    arguments = ("upload", "owner", "--output-dir", tmp_path)
    result = feedstock(*arguments, env={"ANACONDA_API_KEY": ""}, prefix=isolated())
    assert_succeeds(result, "nothing is uploaded")


def test_an_empty_channel_is_an_error(tmp_path, server):
    assert_fails(upload(tmp_path, server, TOKEN), "holds no package")
