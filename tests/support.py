"""Run things as a user would, against copies and servers that the tests set up."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tarfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from paddle_feedstock import FEEDSTOCK
from paddle_feedstock.building.indexing import index
from paddle_feedstock.fetching import catalog, serving, tools
from paddle_feedstock.rehearsal.archives import Builder
from paddle_feedstock.toolbox.storage import sha256

CHECKOUT = (
    *(".ci_support", "kernels", "paddle_feedstock", "recipe"),
    *(
        ".gitattributes",
        "LICENSE",
        "README.md",
        "build-locally.py",
        "conda-forge.yml",
        "pyproject.toml",
    ),
)
# SIOCSIFFLAGS with IFF_UP, so that the tests need no iproute2.
RAISE_LOOPBACK = (
    "import fcntl, socket, struct; "
    "fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 1))"
)


def as_a_user(env):
    """Output and errors come back together, in `stdout`. `env` adds to a user's environment."""
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return {
        "env": {**inherited, **{name: str(value) for name, value in (env or {}).items()}},
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
        "text": True,
    }


def run(*command, env=None, cwd=None, **options):
    return subprocess.run([str(word) for word in command], cwd=cwd, **as_a_user(env), **options)


def output_of(*command, **options):
    result = run(*command, **options)
    assert result.returncode == 0, result.stdout
    return result.stdout


@contextmanager
def started(*command, env=None):
    """Run in the background, in a process group that ends with the block."""
    # A shell's `&` makes the tests, and so their children, ignore Ctrl-C.
    words = ["env", "--default-signal=INT", *map(str, command)]
    with subprocess.Popen(words, start_new_session=True, **as_a_user(env)) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_for(process, text):
    seen = []
    for line in process.stdout:
        if text in line:
            return
        seen.append(line)
    raise AssertionError(f"no line has {text!r}:\n{''.join(seen)}")


def build_locally(*arguments, root=FEEDSTOCK, prefix=(), **options):
    result = run(*prefix, sys.executable, root / "build-locally.py", *arguments, **options)
    assert result.returncode in (0, 1, 2), result.stdout
    return result


def feedstock(*arguments, root=FEEDSTOCK, prefix=(), **options):
    return run(*prefix, sys.executable, "-m", "paddle_feedstock", *arguments, cwd=root, **options)


def assert_succeeds(result, *texts):
    assert_fails(result, *texts, status=0)


def assert_fails(result, *texts, status=1):
    assert result.returncode == status, result.stdout
    assert "Traceback" not in result.stdout, result.stdout
    for text in texts:
        assert str(text) in result.stdout, result.stdout


def mounted(*setup, flags=()):
    """The words that run a command with mounts of its own, after the `setup` commands."""
    script = " && ".join([*setup, 'exec "$@"'])
    return ["unshare", "--user", "--map-root-user", "--mount", *flags, "sh", "-c", script, "sh"]


def isolated(*setup):
    """The same, with no network but a loopback of its own."""
    return mounted(shlex.join([sys.executable, "-c", RAISE_LOOPBACK]), *setup, flags=["--net"])


def install(prefix, channel, *specs):
    """Make a new environment with the channel's paddlepaddle, and return its Python."""
    tools.create_environment(prefix, ["paddlepaddle", *specs], [channel.as_uri(), "conda-forge"])
    return prefix / "bin/python"


def add_package(
    channel, name, version="1", build="0", files=None, run_exports=None, subdir="linux-64", **about
):
    """Put a small package into a channel, and index it."""
    builder = Builder(channel, subdir)
    with builder.package(name, version, build, exports=run_exports, **about) as root:
        for path, text in ({f"share/{name}": name} if files is None else files).items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)
    index(channel)
    return channel / subdir / f"{name}-{version}-{build}.conda"


def copy_feedstock(root):
    root.mkdir(parents=True)
    for name in CHECKOUT:
        if (FEEDSTOCK / name).is_dir():
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(FEEDSTOCK / name, root / name, ignore=ignore)
        else:
            shutil.copy(FEEDSTOCK / name, root)
    return root


def replace_in(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))


def last_report(output):
    return max(output.glob("logs/*.md"), key=lambda path: path.stat().st_mtime).read_text()


def contents(folder):
    files = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files if path.is_file()}


@dataclass
class Host:
    """A web server on loopback. Each request uses up one of the faults."""

    folder: Path
    url: str = ""
    requests: list = field(default_factory=list)
    faults: list = field(default_factory=list)


@contextmanager
def hosting(folder):
    class Handler(serving.QuietHandler):
        def do_GET(self):
            host.requests.append(self.path)
            (host.faults.pop(0) if host.faults else serving.QuietHandler.do_GET)(self)

    folder.mkdir(exist_ok=True)
    host = Host(folder)
    with serving.served(folder, Handler) as host.url:
        yield host


class GitHandler(serving.QuietHandler):
    """Files, and git's own server for anything below a repository's info/ or upload-pack."""

    def do_POST(self):
        path, _, query = self.path.partition("?")
        env = {
            **{"GIT_PROJECT_ROOT": self.directory, "GIT_HTTP_EXPORT_ALL": "1"},
            **{"REQUEST_METHOD": self.command, "PATH_INFO": path, "QUERY_STRING": query},
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = subprocess.check_output(["git", "http-backend"], input=body, env=os.environ | env)
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + reply)

    def do_GET(self):
        return self.do_POST() if "/info/refs" in self.path else super().do_GET()


class Toy:
    """The real driver with a recipe that builds in a second, from its own host and channel."""

    def __init__(self, folder, host, cache):
        self.root = copy_feedstock(folder / "feedstock")
        self.output = folder / "output"
        self.host = host
        # A toy needs less disk and memory than preflight asks for.
        self.env = {"PADDLE_FEEDSTOCK_CACHE": cache, "PADDLE_GATE": "warn"}
        (folder / "greeting").write_text("hello\n")
        self.tarball = host.folder / "toy.tar.gz"
        with tarfile.open(self.tarball, "w:gz") as archive:
            archive.add(folder / "greeting", "toy/greeting")
        self.source_name = catalog.name_for(f"{host.url}/toy.tar.gz")
        self.dependencies = folder / "dependencies"
        (self.dependencies / "linux-64").mkdir(parents=True)
        index(self.dependencies)
        for config in self.root.glob(".ci_support/*.yaml"):
            replace_in(config, "- conda-forge\n", f"- {self.dependencies.as_uri()}\n")
        self.write_recipe()

    def write_recipe(self, script="", test="", url=None, requirements=None, secrets=(), **source):
        (self.root / "recipe/build.sh").write_text(f'set -e\n{script}\ncp greeting "$PREFIX"\n')
        url = url or f"{self.host.url}/toy.tar.gz"
        recipe = {
            "package": {"name": "paddlepaddle", "version": "1.0"},
            "source": [{"url": url, "sha256": sha256(self.tarball), **source}],
            "build": {
                "string": "py${{ python | version_to_buildstring }}",
                "script": {"file": "build.sh", "secrets": secrets},
                "dynamic_linking": {"binary_relocation": False},
            },
            "requirements": requirements or {},
            "tests": [{"script": test or 'grep hello "$PREFIX/greeting"'}],
            "about": {"license_file": ["greet*"]},
        }
        (self.root / "recipe/recipe.yaml").write_text(json.dumps(recipe, indent=2))

    def command(self, *arguments):
        script = self.root / "build-locally.py"
        return [sys.executable, script, "--output-dir", self.output, *arguments]

    def run(self, *arguments, prefix=(), env=None):
        return run(*prefix, *self.command(*arguments), env={**self.env, **(env or {})})

    def build(self, *arguments, **options):
        return self.run("linux_64", *arguments, **options)

    def feedstock(self, *arguments, env=None):
        return feedstock(*arguments, root=self.root, env={**self.env, **(env or {})})

    def use_channel(self, channel):
        for config in self.root.glob(".ci_support/*.yaml"):
            replace_in(config, self.dependencies.as_uri(), channel)

    def start(self, *arguments):
        return started(*self.command("linux_64", *arguments), env=self.env)

    def published(self):
        """The channel's packages, once its index is seen to describe exactly those files."""
        files = {path.name: sha256(path) for path in self.output.glob("linux-64/*.conda")}
        repodata = self.output / "linux-64/repodata.json"
        records = json.loads(repodata.read_text())["packages.conda"] if repodata.exists() else {}
        assert files == {name: record["sha256"] for name, record in records.items()}
        return files

    def last_report(self):
        return last_report(self.output)
