"""What `import paddle` leaves alone. An import is slow under an emulator, so tests share them.

The official wheel fails each of these tests, except those named `test_still_`.
"""

import json
import os
import subprocess
import sys
import tempfile

import paddle
import pytest


def run_python(code, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    env = inherited | {name: str(value) for name, value in variables.items()}
    result = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result


STATE_AFTER_IMPORT = """
import json, logging, os, signal, sys
signal.signal(signal.SIGTERM, lambda *_: os._exit(7))
import paddle
if not (child := os.fork()):
    signal.raise_signal(signal.SIGTERM)
print(json.dumps({
    "threads": os.environ.get("OMP_NUM_THREADS"),
    "root logger": [logging.getLevelName(logging.root.level), len(logging.root.handlers)],
    "home": os.listdir(os.environ["HOME"]),
    "modules": list(sys.modules),
    "status on SIGTERM": os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]),
}))
"""


@pytest.fixture(scope="module")
def fresh_import(tmp_path_factory):
    return run_python(STATE_AFTER_IMPORT, HOME=tmp_path_factory.mktemp("home"))


@pytest.fixture
def state(fresh_import):
    return json.loads(fresh_import.stdout)


def test_import_gives_no_advice(fresh_import):
    assert "ccache" not in fresh_import.stderr
    assert "AVX" not in fresh_import.stderr


def test_import_leaves_threads_alone(state):
    assert state["threads"] is None


def test_import_leaves_the_root_logger_alone(state):
    assert state["root logger"] == ["WARNING", 0]


def test_import_leaves_the_handler_of_sigterm_alone(state):
    assert state["status on SIGTERM"] == 7


def test_import_writes_nothing_under_home(state):
    assert state["home"] == []


def test_import_needs_no_safetensors(state):
    assert "paddle.distributed.flex_checkpoint.dcp.utils" in state["modules"]
    assert "safetensors" not in state["modules"]


def test_still_saves_and_loads_without_safetensors(monkeypatch, tmp_path):
    for name in ("safetensors", "safetensors.numpy", "safetensors.paddle"):
        monkeypatch.setitem(sys.modules, name, None)
    weights, file = {"weight": paddle.ones([2])}, str(tmp_path / "weights")
    paddle.save(weights, file)
    assert paddle.load(file)["weight"].tolist() == [1, 1]
    with pytest.raises(ImportError, match="safetensors"):
        paddle.save(weights, file, safetensors=True)


# With no programs on PATH, Paddle sees no AVX even on x86-64. This import ends early, so is quick.
FAILING_IMPORT = """
import sys
sys.modules["paddle.base.libpaddle"] = None
try:
    import paddle
except ImportError as error:
    print(error)
"""


def test_import_gives_the_reason_why_libpaddle_did_not_load(tmp_path):
    assert "paddle.base.libpaddle" in run_python(FAILING_IMPORT, PATH=tmp_path).stdout


# A file in the folder's place stops even root. So does /proc, though os.access says otherwise.
@pytest.mark.parametrize("home", [os.devnull, "/proc/home"])
def test_caches_move_out_of_an_unusable_home(home, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", home)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert paddle.jit.dy2static.utils.get_temp_dir().startswith(str(tmp_path))
    assert paddle.utils.cpp_extension.get_build_directory().startswith(str(tmp_path))
