"""Python 3.14 is the only Python of riscv64, and upstream has no wheel for it.

So Paddle runs on 3.13 with the start method of 3.14, and 3.14 runs what needs no libpaddle.
"""

import pytest
from running import attempt, complete

from paddle_feedstock.fetching import tools


@pytest.fixture(scope="module")
def python_314():
    return tools.environment("python", ["python=3.14"]) / "bin/python"


@pytest.fixture
def paddle_folder(ours):
    (folder,) = ours.parents[1].glob("lib/python3.??/site-packages/paddle")
    return folder


def test_a_script_without_a_main_guard_trains_with_workers(ours):
    assert complete(ours, "unguarded_training.py").count("started") == 1


@pytest.mark.heavy
def test_the_wheel_cannot_start_those_workers(wheel):
    assert "pickle" in attempt(wheel, "unguarded_training.py").stdout


def test_the_start_method_and_the_syntax_trees_on_python_314(python_314, paddle_folder):
    complete(python_314, "without_libpaddle.py", paddle_folder)


@pytest.mark.heavy
def test_python_314_has_what_paddle_takes_from_its_library(ours, python_314, paddle_folder):
    old, new = (
        set(complete(python, "standard_library.py", paddle_folder).splitlines())
        for python in (ours, python_314)
    )
    # gast uses these only on a Python older than 3.8.
    removed = ("Bytes", "Ellipsis", "NameConstant", "Num", "Str")
    assert {line for line in new - old if line.startswith("missing")} == {
        f"missing ast3.py ast.{name}" for name in removed
    }
