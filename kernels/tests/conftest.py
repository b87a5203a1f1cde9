import functools
import os
from pathlib import Path

import pytest

import machines


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """machines.build, in a folder for this run. KERNELS_BUILDS names one that outlasts it."""
    root = Path(os.environ.get("KERNELS_BUILDS") or tmp_path_factory.mktemp("builds"))
    return functools.cache(functools.partial(machines.build, root))


@pytest.fixture(scope="session")
def command(build):
    """The words that run a CMake target's program on one of machines.CPUS."""
    return lambda target, cpu: [*machines.emulator(cpu), build(target, machines.CPUS[cpu][0])]
