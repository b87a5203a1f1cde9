import os
from pathlib import Path

import pytest

from paddle_feedstock import tools
from support import Toy, build_locally, copy_feedstock, hosting


@pytest.fixture(scope="session")
def channel(tmp_path_factory):
    """A channel with the repack. TEST_CHANNEL names one that is already built."""
    if ready := os.environ.get("TEST_CHANNEL"):
        return Path(ready).resolve()
    output = tmp_path_factory.mktemp("channel")
    result = build_locally("linux_64", "--from-wheel", "--output-dir", output)
    assert result.returncode == 0, result.stdout
    return output


@pytest.fixture
def own_cache(tmp_path):
    """A cache with the driver's tools and no downloads."""
    folder = tmp_path / "cache"
    folder.mkdir()
    build_tools = tools.program("build", "rattler-build").parents[1]
    for ready in (tools.use_libraries("driver"), build_tools):
        (folder / ready.name).symlink_to(ready)
    return folder


@pytest.fixture
def checkout(tmp_path):
    return copy_feedstock(tmp_path / "checkout")


@pytest.fixture
def host(tmp_path):
    with hosting(tmp_path / "host") as server:
        yield server


@pytest.fixture
def toy(tmp_path, host, own_cache):
    return Toy(tmp_path, host, own_cache)
