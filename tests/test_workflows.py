import json
import os
import sys

from ruamel.yaml import YAML

from paddle_feedstock import FEEDSTOCK
from paddle_feedstock.fetching import tools
from paddle_feedstock.planning import configs
from support import assert_succeeds, output_of, run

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


def test_only_the_upload_from_main_sees_the_token():
    (step,) = (step for step in JOBS["build"]["steps"] if "secrets." in json.dumps(step))
    assert step["if"] == "github.ref == 'refs/heads/main' && env.HAS_TOKEN == 'true'"
    assert "ANACONDA_API_KEY" not in step["run"]
    assert "ANACONDA_API_KEY" not in JOBS["build"]["env"]
