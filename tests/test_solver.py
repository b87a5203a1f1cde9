"""With several builds in one channel, the solver takes the right one."""

import pytest

from paddle_feedstock.fetching import tools
from paddle_feedstock.planning import configs
from paddle_feedstock.planning.plan import Plan
from support import add_package, assert_succeeds, output_of


def test_the_repack_beats_vector_which_beats_scalar_and_all_beat_build_0(tmp_path):
    add_package(tmp_path, "paddlepaddle", "3.3.1", "repack_0", timestamp=2 * 10**12)
    # Each is older than the last, so only its build number can make it win.
    for age, choices in enumerate([{"scalar": True}, {}, {"from_wheel": True}], 1):
        build = Plan(configs.find("linux_64"), tmp_path, **choices).rendered["build"]
        about = {"build_number": build["number"], "timestamp": 2 * 10**12 - age * 10**6}
        add_package(tmp_path, "paddlepaddle", "3.3.1", build["string"], **about)
        (chosen,) = tools.solve(["paddlepaddle"], [tmp_path.as_uri()])
        assert str(chosen.build) == build["string"]


@pytest.mark.heavy
def test_the_advice_after_a_replacement_updates_an_environment(toy, tmp_path):
    conda, prefix = tools.program("smithy", "conda"), tmp_path / "environment"
    (prefix / "conda-meta").mkdir(parents=True)
    (prefix / "conda-meta/history").touch()
    env = {"CONDA_PKGS_DIRS": tmp_path / "packages", "CONDA_REGISTER_ENVS": "false"}

    def follow(line):
        words = line.replace("-c conda-forge", "--override-channels").split()[1:]
        output_of(conda, *words, "--yes", "--prefix", prefix, env=env)

    first = toy.build()
    assert "replaces" not in first.stdout
    follow(first.stdout.splitlines()[-1])
    toy.write_recipe(script='touch "$PREFIX/new"')
    second = toy.build()
    assert_succeeds(second, "It replaces a package of the same name")
    for line in second.stdout.splitlines():
        if line.startswith("conda "):
            follow(line)
    assert (prefix / "new").exists()
