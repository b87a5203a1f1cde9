"""build-locally.py on the stand-in tree, with real ccache, Redis and distccd."""

import os
import shutil
import signal
import socket
import time
from contextlib import contextmanager

import pytest
from stand_in_feedstock import cache_counts, last_log

from paddle_feedstock.building import early_test, workspace
from paddle_feedstock.building.report import Report
from paddle_feedstock.fetching import tools
from paddle_feedstock.planning import configs
from paddle_feedstock.planning.plan import Plan
from paddle_feedstock.rehearsal import recipe_run
from paddle_feedstock.toolbox.messages import Failure
from support import assert_fails, assert_succeeds, last_report, started, wait_for

# The stand-in's fillers, and the six sources beside them.
OBJECTS = 24 + 6
COMPILE = 'echo "==> compile"'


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
        wait_until(process, lambda: finished_objects(output) >= before + 8)
        process.send_signal(number)
        assert process.wait() != 0
        assert "Traceback" not in process.stdout.read()
    assert not list(output.glob("linux-*/*.conda"))
    return finished_objects(output)


def test_a_requirement_that_does_not_import_stops_the_build_before_it_starts(stand_in, tmp_path):
    with stand_in.edited("recipe.yaml", "    - threadpoolctl\n", ""):
        plan = Plan(configs.find("linux_64"), tmp_path, recipe_folder=stand_in.recipe)
        with pytest.MonkeyPatch.context() as patch, workspace.claimed(plan) as lock:
            patch.delenv("PADDLE_GATE", raising=False)
            with pytest.raises(Failure, match=r"imports: .* No module named 'threadpoolctl'"):
                early_test.run(plan, lock, Report(plan))


@pytest.mark.heavy
def test_neither_a_compile_error_nor_a_failed_test_loses_any_work(stand_in, riscv, tmp_path):
    # As on a riscv64 board, ccache comes from outside the build's environment.
    env = {"PADDLE_CCACHE": riscv.compiler.with_name("ccache"), "MAX_JOBS": 1}
    errors = "echo 'a planted error' | tee -a build/paddle/filler{0,15}.cc"
    with stand_in.edited("build.sh", COMPILE, f"{errors}\n{COMPILE}"):
        result = stand_in.build(tmp_path, "linux_riscv64", "--scalar", **env)
    assert_fails(result, "Files that did not compile (2)", "filler0.cc", "filler15.cc")
    assert "SLEEF" not in last_report(tmp_path)
    assert "emulator: qemu-riscv64 version " in last_report(tmp_path)
    assert result.stdout.index("early test: passed") < result.stdout.index("] configure")

    with stand_in.edited("tests/use_stand_in.py", "\nmain()", "\nsys.exit('planted')"):
        result = stand_in.build(tmp_path, "linux_riscv64", "--scalar", **env)
    # The first run compiled all of phi_core's other files, and common's.
    assert cache_counts(tmp_path)[0] >= 24
    (wheel,), (package,) = tmp_path.glob("kept/*/*.whl"), tmp_path.glob("kept/*/*.conda")
    assert_fails(result, "the test stage failed", wheel, package)
    assert not list(tmp_path.glob("linux-riscv64/*.conda"))

    assert_succeeds(stand_in.go_on(result), "CONDA_SUBDIR=linux-riscv64 conda install")
    assert "0006-include-cstdint.patch is in the wheel already" in last_log(tmp_path)
    assert "QR and SVD on riscv64" in last_log(tmp_path)
    assert list(tmp_path.glob("linux-riscv64/paddlepaddle-*-scalar_kept_*_3.conda"))
    assert wheel.exists()


@pytest.mark.heavy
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
        assert "QR and SVD on riscv64" in last_log(first)
        assert len(list(first.glob("linux-riscv64/paddlepaddle-*-vector_*.conda"))) == 1

        assert_succeeds(stand_in.build(second, "linux_riscv64", **storage))
    hits, remote, misses = cache_counts(second)
    assert remote >= OBJECTS
    assert hits >= 0.95 * (hits + misses)


@pytest.mark.heavy
def test_a_build_resumes_after_ctrl_c_a_failed_audit_and_for_another_python(stand_in, tmp_path):
    finished = interrupt(stand_in, tmp_path, signal.SIGINT, "linux_64")
    with stand_in.edited("paddle_recipe/install.py", "    set_rpaths(site, prefix)\n", ""):
        failure = stand_in.build(tmp_path, "linux_64")
    assert_fails(failure, "the audit stage failed", "The compiled wheel is kept")
    hits, _, misses = cache_counts(tmp_path)
    assert hits >= 0.95 * finished
    assert misses > 0
    assert_succeeds(stand_in.go_on(failure), "vector_kept_py313")

    assert_succeeds(stand_in.build(tmp_path, "linux_64"))
    assert cache_counts(tmp_path)[0] >= 0.95 * (hits + misses)
    for item in ("jobs: ", "flags: -D", "gate: headers: passed", "audit: passed", "compile: "):
        assert item in last_report(tmp_path)

    assert_succeeds(stand_in.build(tmp_path, "linux_64", "--python", "3.12"))
    other_hits, _, other_misses = cache_counts(tmp_path)
    assert other_hits >= 0.8 * (hits + misses)
    # A few files include Python.h.
    assert other_misses >= 1


@pytest.mark.heavy
def test_a_scalar_build_uses_a_distcc_worker_and_outlives_it(stand_in, toolchain, tmp_path):
    assert shutil.which("distccd"), "install distcc"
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
    assert "running locally instead" in last_log(output)
    assert list(output.glob("linux-riscv64/paddlepaddle-*-scalar_*.conda"))
