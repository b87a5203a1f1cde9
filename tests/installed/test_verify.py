"""`verify` passes a right build, and names what is wrong with any other."""

import re

import pytest

from paddle_feedstock import FEEDSTOCK
from paddle_feedstock.verify import results
from support import (
    assert_fails,
    assert_succeeds,
    copy_feedstock,
    feedstock,
    isolated,
    output_of,
)


@pytest.fixture
def verify(tmp_path):
    def command(target, *options, **settings):
        return feedstock("verify", target, "--report", tmp_path / "report.md", *options, **settings)

    return command


def test_the_package_agrees_with_the_wheel_offline_and_with_an_empty_cache(ours, verify, tmp_path):
    env = {"PADDLE_FEEDSTOCK_CACHE": tmp_path / "cache"}
    result = verify(ours.parents[1], prefix=isolated(), env=env)
    assert_succeeds(result, "0 differ, 0 are broken")
    judged = int(re.search(r"(\d+) examples judged", result.stdout)[1])
    assert judged == len(results.load("3.3.1")) > 1100
    assert "- libblas: " in (tmp_path / "report.md").read_text()


@pytest.mark.heavy
def test_a_package_file_is_installed_and_verified(channel, verify):
    (package,) = channel.glob("linux-64/paddlepaddle-*.conda")
    assert_succeeds(verify(package, "--filter", "*.svd"), "1 examples judged: 1 agree")


@pytest.fixture
def planted(ours, tmp_path):
    """Make an environment with the package, in which this code runs after `import paddle`."""

    def environment(code):
        output_of(ours, "-m", "venv", "--without-pip", "--system-site-packages", tmp_path / "venv")
        (site,) = tmp_path.glob("venv/lib/python*/site-packages")
        (site / "sitecustomize.py").write_text(
            f"import sys\nif sys.orig_argv[-2] == 'inside':\n    exec({code!r}, {{}})\n"
        )
        return tmp_path / "venv"

    return environment


def test_a_local_label_in_the_version_is_the_same_release(ours, planted, verify):
    (metadata,) = ours.parents[1].glob("lib/python3.1?/site-packages/paddlepaddle-*/METADATA")
    prefix = planted("")
    (site,) = prefix.glob("lib/python*/site-packages")
    (labelled := site / "paddlepaddle-3.3.1+cpu.dist-info").mkdir()
    text = metadata.read_text().replace("\nVersion: 3.3.1\n", "\nVersion: 3.3.1+cpu\n")
    (labelled / "METADATA").write_text(text)
    assert_succeeds(verify(prefix, "--filter", "*.svd"), "1 examples judged: 1 agree")
    assert "3.3.1+cpu" in (prefix.parent / "report.md").read_text()


FAULTS = """
import os, signal, subprocess, time, urllib.request
from paddle import _C_ops as ops

acos, acosh = ops.acos, ops.acosh
ops.acos = lambda x: acos(x) * 1.01
ops.acosh = lambda x: acosh(x).flip(0)
ops.asin = lambda *_: signal.raise_signal(signal.SIGSEGV)
ops.asinh = lambda *_: time.sleep(1000)
ops.atan = lambda *_: os._exit(0)
ops.atan2 = lambda *_: urllib.request.urlopen({url!r})
ops.atanh = lambda *_: subprocess.run(["touch", {file!r}])
ops.angle = lambda *_: open({file!r}, "w")
"""


def test_each_fault_costs_one_example_and_is_named(planted, verify, host, tmp_path):
    prefix = planted(FAULTS.format(url=host.url, file=str(tmp_path / "outside")))
    result = verify(prefix, "--filter", "*.a[cstn][oiag][snl]*", "--timeout", 10)
    assert_fails(result, "2 differ, 6 are broken", tmp_path / "report.md")

    sections = re.findall(r"## `[\w.]+\.(\w+)` ([^#]*)", (tmp_path / "report.md").read_text())
    reasons = {
        "acos": "differs",
        "acosh": "differs",
        "asin": "crashed: Segmentation fault",
        "asinh": "did not end within 10 s",
        "atan": "ended the process",
        "atan2": "may not use the network",
        "atanh": "may not start a program",
        "angle": "may write only in its own folder",
    }
    assert {name: reasons[name] in text for name, text in sections} == dict.fromkeys(reasons, True)
    assert not host.requests
    assert not (tmp_path / "outside").exists()


def test_a_paddle_that_does_not_import_is_explained(planted, verify):
    prefix = planted("import sys; sys.modules['paddle.base.libpaddle'] = None")
    result = verify(prefix, "--filter", "*.svd")
    assert result.returncode == 1
    assert "error: Paddle does not start" in result.stdout
    assert "libpaddle" in result.stdout


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--filter", "svd"], "no example's name matches svd"),
        (["--timeout", "0"], "positive number"),
        (["--report", "/nowhere/report.md"], "cannot be written"),
        (["--record"], "needs an environment with the official wheel"),
    ],
)
def test_wrong_options_are_refused(ours, verify, options, reason):
    assert_fails(verify(ours.parents[1], *options), reason, status=2)


def test_a_wrong_target_is_refused(ours, verify, tmp_path):
    assert_fails(verify(tmp_path), "has no bin/python", status=2)
    assert_fails(verify(FEEDSTOCK / "README.md"), "neither an environment", status=2)
    output_of(ours, "-m", "venv", "--without-pip", tmp_path / "empty")
    assert_fails(verify(tmp_path / "empty"), "has no Paddle", status=2)


def test_a_release_without_expected_results_is_refused(ours, verify, tmp_path):
    root = copy_feedstock(tmp_path / "checkout")
    (root / "paddle_feedstock/verify/expected/3.3.1.txt").unlink()
    assert_fails(verify(ours.parents[1], root=root), "but not for 3.3.1", "--record", status=2)


@pytest.mark.heavy
def test_recording_again_gives_the_committed_results(wheel, verify, tmp_path, monkeypatch):
    root = copy_feedstock(tmp_path / "checkout")
    committed = results.load("3.3.1")
    monkeypatch.setattr(results, "FOLDER", root / "paddle_feedstock/verify/expected")
    (results.FOLDER / "3.3.1.txt").unlink()
    assert_succeeds(verify(wheel.parents[1], "--record", root=root), "Wrote the results")
    recorded = results.load("3.3.1")
    assert len(committed.keys() & recorded.keys()) > 1100
    for name in committed.keys() & recorded.keys():
        steady = {label: value for label, value in recorded[name].items() if value.numbers}
        shared = {label: committed[name][label] for label in steady.keys() & committed[name].keys()}
        assert not results.differences(shared, steady), name
