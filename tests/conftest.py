import os
from pathlib import Path

import pytest

from paddle_feedstock.building.channel import install
from paddle_feedstock.fetching import tools
from paddle_feedstock.planning import configs, emulation
from paddle_feedstock.planning.plan import Plan
from paddle_feedstock.toolbox.storage import locked
from support import Toy, build_locally, copy_feedstock, hosting

# The tests that share a costly fixture run in one process, so that it is made only once.
GROUPS = {
    "rehearsal": "rehearsal",
    "toolchain": "rehearsal",
    "arm_channel": "arm",
    "channel": "x86",
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if groups := [group for name, group in GROUPS.items() if name in item.fixturenames]:
            item.add_marker(pytest.mark.xdist_group(groups[0]))


def repack(config, tmp_path_factory):
    """Build a channel once for the whole run, even if two of its processes ask for it."""
    if ready := os.environ.get("TEST_CHANNEL"):
        return Path(ready).resolve()
    base = tmp_path_factory.getbasetemp()
    output = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / f"channel-{config}"
    with locked(output.with_suffix(".lock")):
        if not output.exists():
            result = build_locally(config, "--from-wheel", "--output-dir", output)
            assert result.returncode == 0, result.stdout
    assert list(output.glob("linux-*/*.conda")), f"the build in {output} failed"
    return output


@pytest.fixture(scope="session")
def channel(tmp_path_factory):
    """A channel with the x86-64 repack. TEST_CHANNEL names one that is already built."""
    return repack("linux_64", tmp_path_factory)


@pytest.fixture(scope="session")
def arm_channel(tmp_path_factory):
    """The same for aarch64, cross-built and tested under qemu."""
    return repack("linux_aarch64", tmp_path_factory)


@pytest.fixture(scope="session")
def arm(arm_channel, tmp_path_factory):
    """The words that start the Python of an environment with the aarch64 package."""
    (package,) = arm_channel.glob("linux-aarch64/*.conda")
    prefix = install(package, tmp_path_factory.mktemp("arm") / "env")
    plan = Plan(configs.find("linux_aarch64"), arm_channel)
    variables = [f"{name}={value}" for name, value in emulation.environment(plan).items()]
    return [*emulation.launcher(plan.platform), "env", *variables, prefix / "bin/python"]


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
