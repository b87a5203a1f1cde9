import os
from pathlib import Path

import pytest

from support import build_locally


@pytest.fixture(scope="session")
def wheel_build(tmp_path_factory):
    output = tmp_path_factory.mktemp("channel")
    result = build_locally("linux_64", "--from-wheel", "--output-dir", output)
    assert result.returncode == 0, result.stdout
    return output, result.stdout


@pytest.fixture(scope="session")
def channel(request):
    """A channel with the repack. TEST_CHANNEL names one that is already built."""
    if ready := os.environ.get("TEST_CHANNEL"):
        return Path(ready).resolve()
    return request.getfixturevalue("wheel_build")[0]
