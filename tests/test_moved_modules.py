import sys
from importlib import import_module

import pytest

from paddle_feedstock import FEEDSTOCK
from paddle_feedstock.moved_modules import MOVED
from support import output_of

# Each module at the top of a release, with one name that it had.
RELEASED = """
    advice.for_error bench.bench build.retest build_modes.run bump.bump catalog.Source
    channel.upload cli.main commits.substitute conda_build.command configs.find credentials.forget
    debian.KEYRING downloads.fetch emulation.private_binfmt inspection.audit_archive kept.remove_all
    measurement.Result messages.Failure mirrors.VARIABLE official.wheel own_wheel.read plan.Plan
    preflight.check processes.run progress.Progress report.Report runner.execute selftest.run_all
    serving.mirror_config settings.read_yaml smithy.rerender solving.check_packages
    sources.fetch_all storage.once system.Command system.Failure system.sha256 tools.program
    usage.refuse_impossible wheels.Table workspace.work_lock
"""


@pytest.mark.parametrize("path", RELEASED.split())
def test_released_path_gives_the_same_object(path):
    module, name = path.split(".")
    released = getattr(import_module(f"paddle_feedstock.{module}"), name)
    homes = [import_module(f"paddle_feedstock.{home}") for home in MOVED.get(module, [module])]
    assert any(getattr(home, name, None) is released for home in homes)


def test_both_forms_of_import_work_before_the_libraries_are_installed():
    script = (
        "from paddle_feedstock import configs, system\n"
        "import paddle_feedstock.tools, paddle_feedstock.fetching.tools\n"
        "assert paddle_feedstock.tools is paddle_feedstock.fetching.tools\n"
        "print(configs.__name__, system.run.__module__)"
    )
    assert output_of(sys.executable, "-S", "-c", script, cwd=FEEDSTOCK).split() == [
        "paddle_feedstock.planning.configs",
        "paddle_feedstock.toolbox.processes",
    ]


def test_unknown_module_is_still_an_error():
    with pytest.raises(ModuleNotFoundError):
        import_module("paddle_feedstock.nothing")
