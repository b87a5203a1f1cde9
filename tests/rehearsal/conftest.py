import os
from pathlib import Path

import pytest
from attempt import Attempt
from stand_in_feedstock import StandInFeedstock

from paddle_feedstock.rehearsal import CHECKS, plan_for, recipe_run
from paddle_feedstock.rehearsal import toolchain as toolchains
from support import build_locally, copy_feedstock, output_of


@pytest.fixture(scope="session")
def toolchain():
    return toolchains.get()


@pytest.fixture(scope="session")
def rehearsal(tmp_path_factory):
    """One whole rehearsal, inside a git checkout: its output folder and its result."""
    root = copy_feedstock(tmp_path_factory.mktemp("rehearsal") / "checkout")
    git = ["git", "-C", root, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    output_of(*git, "init")
    output_of(*git, "commit", "--allow-empty", "--message", "A commit that no build may record")
    return root / "build_artifacts", build_locally("linux_riscv64", "--rehearse", root=root)


@pytest.fixture(scope="session")
def built(request, toolchain):
    """The trees that a rehearsal leaves. TEST_REHEARSAL names an earlier one's output."""
    output = Path(os.environ.get("TEST_REHEARSAL") or request.getfixturevalue("rehearsal")[0])
    return {
        config: recipe_run.StandInBuild(plan_for(config, output, toolchain)) for config in CHECKS
    }


@pytest.fixture
def riscv(built):
    return built["linux_riscv64"]


@pytest.fixture
def attempt(riscv, tmp_path):
    return Attempt(riscv, tmp_path)


@pytest.fixture(scope="session")
def stand_in(tmp_path_factory, toolchain):
    return StandInFeedstock(tmp_path_factory.mktemp("stand-in"), toolchain)
