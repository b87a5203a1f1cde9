"""Run the tests of kernels/, a file at a time, on the official wheel."""

import pytest

import kernels_project
from kernels_project import PROJECT
from paddle_feedstock.toolbox.storage import locked
from support import run

NOTHING_SELECTED = 5
FILES = {
    str(path.relative_to(PROJECT / "tests")): path for path in PROJECT.glob("tests/**/test_*.py")
}
HAVE_HEAVY = sorted(name for name, path in FILES.items() if "mark.heavy" in path.read_text())


@pytest.fixture(scope="session")
def python(shared):
    with locked(shared / "lock"):
        if not (shared / "venv").exists():
            kernels_project.venv_with_kernels(shared / "venv")
    return shared / "venv/bin/python"


@pytest.mark.parametrize(
    ("name", "selection"),
    [
        *((name, "not heavy") for name in sorted(FILES)),
        *(pytest.param(name, "heavy", marks=pytest.mark.heavy) for name in HAVE_HEAVY),
    ],
)
def test_file(python, shared, tmp_path, name, selection):
    env = kernels_project.build_environment() | kernels_project.machines_environment()
    options = ["-pno:cacheprovider", "--basetemp", tmp_path / "tests", "-m", selection]
    command = [python, "-B", "-m", "pytest", *options, FILES[name]]
    result = run(*command, env=env | {"KERNELS_BUILDS": shared}, cwd=tmp_path)
    all_heavy = result.returncode == NOTHING_SELECTED and name in HAVE_HEAVY
    assert result.returncode == 0 or (all_heavy and selection != "heavy"), result.stdout
    assert "skipped" not in result.stdout.splitlines()[-1]
