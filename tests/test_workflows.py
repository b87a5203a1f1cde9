import json
import os
import sys

from ruamel.yaml import YAML

from paddle_feedstock import FEEDSTOCK, configs, tools
from support import assert_succeeds, output_of, run

WORKFLOWS = FEEDSTOCK / ".github/workflows"
JOBS = YAML(typ="safe").load(WORKFLOWS / "build.yml")["jobs"]
STEPS = {step.get("name"): step for step in JOBS["build"]["steps"]}


def test_actionlint_is_clean():
    actionlint = tools.program("test", "actionlint")
    with_shellcheck = {"PATH": f"{actionlint.parent}{os.pathsep}{os.environ['PATH']}"}
    result = run(actionlint, *WORKFLOWS.glob("*.yml"), env=with_shellcheck)
    assert (result.returncode, result.stdout) == (0, "")


def test_the_matrix_has_every_config_and_the_wheel_route(tmp_path):
    script, output = JOBS["configs"]["steps"][-1]["run"], tmp_path / "output"
    output_of(sys.executable, "-c", script, cwd=FEEDSTOCK, env={"GITHUB_OUTPUT": output})
    names = json.loads(output.read_text().removeprefix("names="))
    assert names == [config.name for config in configs.available()]
    assert {"config": "linux_64", "route": "wheel"} in JOBS["build"]["strategy"]["matrix"][
        "include"
    ]


def test_the_build_step_writes_what_the_workflow_keeps(toy):
    env = {**toy.env, "CONFIG": configs.find("linux_64").name, "ROUTE": ""}
    assert_succeeds(run("bash", "-ec", STEPS["Build and test"]["run"], cwd=toy.root, env=env))
    patterns = STEPS["Keep the packages and logs"]["with"]["path"].split()
    kept = {path.suffix for pattern in patterns for path in toy.root.glob(f"{pattern}*")}
    assert kept == {".conda", ".json", ".log", ".md"}


def test_the_cache_and_the_logs_outlive_a_build_that_runs_out_of_time():
    names = list(STEPS)
    assert "timeout-minutes" in STEPS["Build and test"]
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
