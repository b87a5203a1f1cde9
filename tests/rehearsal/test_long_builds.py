"""build-locally.py on the stand-in tree, with real ccache, Redis and distccd."""

import os
import shutil
import signal
import socket
import time
from contextlib import contextmanager

import pytest
from stand_in_feedstock import StandInFeedstock, cache_counts

from paddle_feedstock import tools
from paddle_feedstock.rehearsal import recipe_run
from support import assert_fails, assert_succeeds, last_report, replace_in, started, wait_for

# The stand-in's 40 fillers, linalg.cc, generator.cc and module.cc.
OBJECTS = 43


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory, toolchain):
    return StandInFeedstock(tmp_path_factory.mktemp("stand-in"), toolchain)


def wait_until(process, condition):
    while not condition():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.05)


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(*command, env=None):
    """Start a server on a free loopback port, which is the command's last argument."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with started(*command, port, env=env) as process:
        wait_until(process, lambda: is_listening(port))
        yield process, port


def redis():
    return serving(
        tools.program("test", "redis-server"), "--bind", "127.0.0.1", "--save", "", "--port"
    )


def finished_objects(output):
    (events,) = output.glob(".paddle-feedstock/*/ccache-events.log")
    return events.read_text().splitlines().count("cache_miss")


def interrupt(stand_in, output, number, *arguments, **env):
    """Stop a build in the middle of its compile, and return how many objects it had finished."""
    with stand_in.start(output, *arguments, MAX_JOBS=1, **env) as process:
        wait_for(process, "] compile")
        before = finished_objects(output)
        wait_until(process, lambda: finished_objects(output) >= before + 15)
        process.send_signal(number)
        assert process.wait() != 0
        assert "Traceback" not in process.stdout.read()
    assert not list(output.glob("linux-*/*.conda"))
    return finished_objects(output)


def test_a_riscv64_build_resumes_after_a_kill_and_feeds_another_machine(stand_in, tmp_path):
    # Of one length, since rattler-build pads the environment's name to fit the path.
    first, second = tmp_path / "first", tmp_path / "other"
    with redis() as (_, port):
        storage = {"CCACHE_REMOTE_STORAGE": f"redis://127.0.0.1:{port}"}
        finished = interrupt(stand_in, first, signal.SIGKILL, "linux_riscv64", **storage)
        result = stand_in.build(first, "linux_riscv64", **storage)
        assert_succeeds(result, "CONDA_SUBDIR=linux-riscv64 conda install", "headers: passed")
        hits, _, misses = cache_counts(first)
        assert hits >= 0.95 * finished
        assert misses > 0, "the killed build ran on"
        assert "QR and SVD on riscv64" in max(first.glob("logs/*.log")).read_text()
        assert len(list(first.glob("linux-riscv64/paddlepaddle-*-vector_*.conda"))) == 1

        assert_succeeds(stand_in.build(second, "linux_riscv64", **storage))
    hits, remote, misses = cache_counts(second)
    assert remote >= OBJECTS
    assert hits >= 0.95 * (hits + misses)


@pytest.mark.heavy
def test_a_build_resumes_after_ctrl_c_a_failure_and_for_another_python(stand_in, tmp_path):
    finished = interrupt(stand_in, tmp_path, signal.SIGINT, "linux_64")
    script = stand_in.root / "recipe/build.sh"
    replace_in(script, "dist/paddlepaddle-*.whl", "dist/absent.whl")
    try:
        assert_fails(stand_in.build(tmp_path, "linux_64"), "the install stage failed")
    finally:
        replace_in(script, "dist/absent.whl", "dist/paddlepaddle-*.whl")
    hits, _, misses = cache_counts(tmp_path)
    assert hits >= 0.95 * finished
    assert misses > 0

    assert_succeeds(stand_in.build(tmp_path, "linux_64"))
    assert cache_counts(tmp_path)[0] >= 0.95 * (hits + misses)
    for item in ("jobs: ", "flags: -D", "gate: headers: passed", "audit: passed", "compile: "):
        assert item in last_report(tmp_path)

    assert_succeeds(stand_in.build(tmp_path, "linux_64", "--python", "3.12"))
    other_hits, _, other_misses = cache_counts(tmp_path)
    assert other_hits >= 0.95 * (hits + misses - 1)
    # module.cc includes Python.h.
    assert other_misses >= 1


def test_a_scalar_build_uses_a_distcc_worker_and_outlives_it(stand_in, toolchain, tmp_path):
    assert shutil.which("distccd"), "install distcc, as .ci/run does"
    # The worker has its own compiler, in another folder than the build's.
    channels = recipe_run.make_plan("linux_riscv64", tmp_path, toolchain).channels
    prefix = tools.create_environment(tmp_path / "worker", ["gcc_linux-riscv64"], channels)
    (tmp_path / "compilers").write_text("".join(f"{path}\n" for path in prefix.glob("bin/*-g*")))
    # As root, distccd would become nobody, who cannot read the test's folders.
    user = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]
    log = tmp_path / "distccd.log"
    options = ["--daemon", "--no-detach", f"--log-file={log}", "--log-level=info", "--jobs=2"]
    command = [*user, "distccd", *options, "--listen=127.0.0.1", "--allow=127.0.0.1", "--port"]
    output = tmp_path / "output"
    with (
        serving(*command, env={"DISTCC_CMDLIST": tmp_path / "compilers"}) as (worker, port),
        stand_in.start(
            output, "linux_riscv64", "--scalar", DISTCC_HOSTS=f"127.0.0.1:{port}"
        ) as build,
    ):
        wait_until(build, lambda: log.read_text().count("COMPILE_OK") >= 10)
        os.killpg(worker.pid, signal.SIGKILL)
        printed = build.communicate()[0]
        assert build.returncode == 0, printed
    assert "running locally instead" in max(output.glob("logs/*.log")).read_text()
    assert list(output.glob("linux-riscv64/paddlepaddle-*-scalar_*.conda"))
    assert "SLEEF" not in last_report(output) and "RVV" not in last_report(output)
