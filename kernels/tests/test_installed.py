"""How the installed library starts, stands aside and leaves."""

import shlex
import shutil
import sys
from pathlib import Path

import pytest

from environments import PADDLE, PIP_INSTALL, new_venv, relabelled_paddle
from machines import PROJECT, output_of
from paddle_kernels import library

USE = """
import paddle
from paddle_kernels import library
print(float(paddle.zeros([99]).exp().sum()), library.calls().get(("exp", "float32")))
"""
TAKEN, ASIDE = "99.0 Calls(taken=1, passed=0)", "99.0 None"
LOSE_KERNELS = """
import ctypes, os, sys, paddle
from paddle_kernels import library
ctypes.CDLL(sys.argv[1]).LoseKernels()
del os.environ["PADDLE_KERNELS"]
library.load()
assert ("gelu", "float32") not in library.calls() and ("exp", "float64") not in library.calls()
"""


def warnings_in(output):
    return [line for line in output.splitlines() if "stands aside" in line]


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if "borrowed" not in path.parts)


def test_importing_paddle_starts_the_library():
    output = output_of(sys.executable, "-c", USE)
    assert (output.splitlines()[-1], warnings_in(output)) == (TAKEN, [])


def test_a_python_without_paddle_imports_only_the_hook():
    program = "import sys; print(*sorted(name for name in sys.modules if 'paddle' in name))"
    assert output_of(sys.executable, "-c", program).split() == [
        "paddle_kernels",
        "paddle_kernels.hook",
    ]


@pytest.mark.parametrize(
    ("changes", "text"),
    [({"full_version": "3.4.0"}, "this is 3.4.0"), ({"commit": "0" * 40}, "another build of it")],
)
def test_it_stands_aside_for_a_replaced_paddle(tmp_path, changes, text):
    relabelled_paddle(tmp_path, **changes)
    output = output_of(sys.executable, "-c", USE, env={"PYTHONPATH": tmp_path})
    (warning,) = warnings_in(output)
    assert text in warning and "pip install --no-build-isolation" in warning
    assert output.splitlines()[-1] == ASIDE


def test_it_stands_aside_if_it_cannot_be_loaded(tmp_path):
    package = shutil.copytree(library.FILE.parent, tmp_path / "paddle_kernels")
    (package / library.FILE.name).write_text("damaged")
    output = output_of(sys.executable, "-c", USE, env={"PYTHONPATH": tmp_path})
    assert (output.splitlines()[-1], len(warnings_in(output))) == (ASIDE, 1)


def test_a_paddle_may_lack_some_kernels(tmp_path):
    source, helper = Path(__file__).with_name("programs") / "lose_kernels.cc", tmp_path / "lose.so"
    flags = ["-std=c++17", "-shared", "-fPIC", "-DPADDLE_WITH_CUSTOM_KERNEL", "-include", "cstdint"]
    paddle = ["-isystem", PADDLE / "include", PADDLE / "libs/libphi_core.so"]
    output_of("c++", *flags, source, *paddle, "-o", helper)
    output = output_of(sys.executable, "-c", LOSE_KERNELS + USE, helper, env={"PADDLE_KERNELS": 0})
    assert output.splitlines()[-1] == TAKEN


@pytest.mark.heavy
def test_from_a_git_url_to_a_rebuild_and_out_again(tmp_path):
    repository = tmp_path / "repository"
    shutil.copytree(PROJECT, repository / "kernels")
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "kernels"]):
        output_of(*git, *arguments)
    python = new_venv(tmp_path / "venv")
    before = files_in(tmp_path / "venv")

    output_of(python, *PIP_INSTALL, f"git+{repository.as_uri()}#subdirectory=kernels")
    assert output_of(python, "-c", USE).splitlines()[-1] == TAKEN

    borrowed = tmp_path / "venv/borrowed"
    (borrowed / "paddle").unlink()
    relabelled_paddle(borrowed, commit="0" * 40)
    (warning,) = warnings_in(output_of(python, "-c", USE))
    output_of(*shlex.split(warning.partition("Rebuild it with: ")[2]))
    assert output_of(python, "-c", USE).splitlines()[-1] == TAKEN

    output_of(python, "-m", "pip", "uninstall", "--yes", "paddle-kernels")
    assert files_in(tmp_path / "venv") == before
    assert not warnings_in(output_of(python, "-c", "import paddle"))
