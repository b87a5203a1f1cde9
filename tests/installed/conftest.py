import pytest

from paddle_feedstock.fetching import official_wheel
from support import install


@pytest.fixture(scope="session")
def ours(channel, tmp_path_factory):
    """The package's Python, in a prefix that no shell string survives."""
    prefix = tmp_path_factory.mktemp("installed") / "my envs/飞桨 é"
    return install(prefix, channel, "pytest", "scikit-learn", "scipy")


@pytest.fixture(scope="session")
def wheel():
    """The Python of a plain venv with the official wheel."""
    return official_wheel.venv_python()
