import os

import pytest


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """One folder for all processes of this run, so that nothing is compiled twice."""
    base = tmp_path_factory.getbasetemp()
    return (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "kernels"
