import json
import os
import sys

import pytest
from ruamel.yaml import YAML

from paddle_feedstock import FEEDSTOCK
from paddle_feedstock.building.report import Report
from paddle_feedstock.fetching import tools
from paddle_feedstock.planning import configs
from paddle_feedstock.planning.plan import Plan
from support import assert_fails, assert_succeeds, output_of, run

WORKFLOWS = FEEDSTOCK / ".github/workflows"
JOBS = YAML(typ="safe").load(WORKFLOWS / "build.yml")["jobs"]
STEPS = {step.get("name"): step for step in JOBS["build"]["steps"]}


def test_actionlint_is_clean():
    actionlint = tools.program("test", "actionlint")
    with_shellcheck = {"PATH": f"{actionlint.parent}{os.pathsep}{os.environ['PATH']}"}
    result = run(actionlint, *WORKFLOWS.glob("*.yml"), env=with_shellcheck)
    assert (result.returncode, result.stdout) == (0, "")


def test_the_matrix_has_every_config_and_every_wheel_of_the_table(tmp_path):
    step, output = JOBS["configs"]["steps"][-1], tmp_path / "output"
    env = {**step["env"], "GITHUB_OUTPUT": output, "ONLY": ""}
    (tmp_path / "step.py").write_text(step["run"])
    output_of(sys.executable, tmp_path / "step.py", cwd=FEEDSTOCK, env=env)
    builds = json.loads(output.read_text().removeprefix("builds="))
    sources = [build["config"] for build in builds if build["route"] == "source"]
    assert sources == [config.name for config in configs.available()]
    repacks = {(build["config"], build["python"]) for build in builds if build["route"] == "wheel"}
    assert repacks == {(c, f"3.{n}") for c in ("linux_64", "linux_aarch64") for n in range(10, 14)}


def build_step(toy, minutes):
    env = {**toy.env, "CONFIG": configs.find("linux_64").name, "WHEEL_PYTHON": ""}
    env |= {"MINUTES": minutes, "GITHUB_OUTPUT": toy.root / "outputs", "HOME": toy.root}
    return run("bash", "-ec", STEPS["Build and test"]["run"], cwd=toy.root, env=env)


def test_the_build_step_writes_what_the_workflow_keeps(toy):
    assert_succeeds(build_step(toy, 30))
    patterns = STEPS["Keep the packages and logs"]["with"]["path"].split()
    kept = {path.suffix for pattern in patterns for path in toy.root.glob(f"{pattern}*")}
    assert kept == {".conda", ".json", ".log", ".md"}
    assert not (toy.root / "outputs").exists()


def test_the_build_step_says_when_it_ran_out_of_time(toy):
    toy.write_recipe(script="sleep infinity")
    assert build_step(toy, 0.05).returncode == 124
    assert (toy.root / "outputs").read_text() == "out_of_time=true\n"


def test_the_cache_and_the_logs_outlive_a_build_that_runs_out_of_time():
    names = list(STEPS)
    assert not [step for step in STEPS.values() if "timeout-minutes" in step]
    for name in ("Save the compiler cache", "Keep the packages and logs"):
        assert STEPS[name]["if"].startswith("always()")
        assert names.index(name) > names.index("Build and test")
    restore = STEPS["Restore the compiler cache"]["with"]
    assert restore["key"].startswith(restore["restore-keys"])
    assert restore["path"] == STEPS["Save the compiler cache"]["with"]["path"]


def run_with_recording_gh(name, folder, listed="", **env):
    """Run a step with a `gh` that lists these caches. Return the result and gh's other calls."""
    calls = folder / "calls"
    calls.touch()
    (folder / "gh").write_text(
        f'#!/bin/sh\nif [ "$2" = list ]; then echo "$LISTED"; else echo "$@" >> {calls}; fi\n'
    )
    (folder / "gh").chmod(0o755)
    env |= {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}", "LISTED": listed}
    result = run("bash", "-ec", STEPS[name]["run"], cwd=folder, env=env)
    return result, calls.read_text().splitlines()


@pytest.mark.parametrize(
    ("listed", "deleted"),
    [("c-1-1\nc-2-1\nc-2-10", ["c-1-1", "c-2-10"]), ("c-2-1", []), ("c-1-1\nc-2-10", []), ("", [])],
)
def test_an_old_cache_is_deleted_only_once_the_new_one_is_there(tmp_path, listed, deleted):
    name = "Delete the superseded compiler cache"
    assert list(STEPS).index(name) > list(STEPS).index("Save the compiler cache")
    result, calls = run_with_recording_gh(name, tmp_path, listed, NEW_KEY="c-2-1")
    assert_succeeds(result)
    assert calls == [f"cache delete {key}" for key in deleted]


@pytest.mark.parametrize(
    ("number", "before", "hits", "misses", "refusal"),
    [
        (1, 0, 0, 900, None),
        (2, 900, 890, 700, None),
        (1, 0, 0, 0, "no progress"),
        # The objects did not fit in the cache, and this runner was a little faster.
        (2, 900, 12, 930, "no progress"),
        (3, 1590, 1590, 0, "no progress"),
        (6, 900, 890, 700, "Six rounds"),
    ],
)
def test_only_a_round_that_made_progress_starts_another(
    tmp_path, number, before, hits, misses, refusal
):
    report = Report(Plan(configs.find("linux_64"), tmp_path / "build_artifacts"))
    report.cache_events.update(direct_cache_hit=hits, cache_miss=misses)
    report.write("interrupted")
    name = "Continue in another run"
    result, calls = run_with_recording_gh(name, tmp_path, ROUND=number, BEFORE=before)
    if refusal:
        assert_fails(result, refusal)
        assert not calls
    else:
        assert calls[0].endswith(f"-f round={number + 1} -f objects={hits + misses}")


def test_only_the_upload_from_main_sees_the_token():
    (step,) = (step for step in JOBS["build"]["steps"] if "secrets." in json.dumps(step))
    assert step["if"] == "github.ref == 'refs/heads/main' && env.HAS_TOKEN == 'true'"
    assert "ANACONDA_API_KEY" not in step["run"]
    assert "ANACONDA_API_KEY" not in JOBS["build"]["env"]
