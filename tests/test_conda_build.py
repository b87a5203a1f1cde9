"""conda-build and boa make the same package as rattler-build."""

import json
import re

import pytest
from rattler.package_streaming import extract

from paddle_feedstock.building import conda_build
from paddle_feedstock.fetching import official_wheel, tools
from paddle_feedstock.planning import configs
from paddle_feedstock.planning.plan import Plan
from paddle_feedstock.toolbox.messages import Failure
from support import assert_fails, assert_succeeds, build_locally, isolated, output_of

RENDER = """
import json, sys
from conda_build import api
((meta, *_),) = api.render(sys.argv[1], finalize=False, bypass_env_check=True)
print(json.dumps({**meta.meta, "subdir": meta.config.host_subdir}))
"""


def test_conda_build_renders_the_riscv64_config(tmp_path):
    plan = Plan(configs.find("linux_riscv64"), tmp_path)
    recipe = conda_build.write_recipe(plan, tmp_path / "recipe")
    python = tools.program("smithy", "python")
    meta = json.loads(output_of(*isolated(), python, "-c", RENDER, recipe).splitlines()[-1])
    assert meta["subdir"] == "linux-riscv64"
    assert meta["build"]["string"] == plan.rendered["build"]["string"]
    assert "gxx_linux-riscv64 15.*" in meta["requirements"]["build"]
    # Until the host environment is solved, a pin_compatible is only its package's name.
    listed = plan.rendered["requirements"]["run"]
    run = [spec if isinstance(spec, str) else spec["pin_compatible"]["name"] for spec in listed]
    assert [spec.strip() for spec in meta["requirements"]["run"]] == run
    written = (tmp_path / "recipe/meta.yaml").read_text()
    assert 'pin_compatible("python", min_pin="x.x.x", max_pin="x.x")' in written
    assert meta["build"]["run_exports"][0].startswith("paddlepaddle")
    assert "safetensors >=0.6.0" in meta["requirements"]["run_constrained"]
    assert meta["source"][0]["patches"] == plan.rendered["source"][0]["patches"]
    assert "third_party/eigen3" in [source.get("folder") for source in meta["source"]]
    assert {"PADDLE_MATH=vector", "CCACHE_CONFIGPATH"} < set(meta["build"]["script_env"])
    assert meta["test"]["commands"] == ["pip check", plan.rendered["tests"][1]["script"]]


def test_a_key_that_would_be_lost_is_refused():
    with pytest.raises(Failure, match=r"cannot take build\.noarch"):
        conda_build.build_section({"noarch": "python"})


@pytest.mark.heavy
@pytest.mark.parametrize("tool", ["conda-build", "boa"])
def test_a_patched_tarball_builds_with_no_channel_but_the_configs(toy, own_cache, tmp_path, tool):
    environment = tools.program(*conda_build.PROGRAMS[tool]).parents[1]
    (own_cache / environment.name).symlink_to(environment)
    (tmp_path / ".condarc").write_text("channels:\n  - defaults\n")
    patch = "--- a/greeting\n+++ b/greeting\n@@ -1 +1 @@\n-hello\n+patched\n"
    (toy.root / "recipe/trial.patch").write_text(patch)
    addition = "--- /dev/null\n+++ b/new/file\n@@ -0,0 +1 @@\n+added\n"
    (toy.root / "recipe/addition.patch").write_text(addition)
    patches = ["trial.patch", "addition.patch"]
    offline = {"prefix": isolated(), "env": {"HOME": tmp_path}}
    toy.write_recipe(patches=patches)
    assert_succeeds(toy.build("--check"))
    assert_fails(toy.build("--tool", tool, **offline), "the test stage failed")
    assert toy.published() == {}
    assert list(toy.output.glob("kept/*/*.conda"))
    script = 'test -f new/file; test -f "$RECIPE_DIR/recipe.yaml"'
    toy.write_recipe(script, patches=patches, test='grep patched "$PREFIX/greeting"')
    assert_succeeds(toy.build("--tool", tool, **offline))
    (name,) = toy.published()
    extract(toy.output / "linux-64" / name, tmp_path / "package")
    assert list(tmp_path.glob("package/info/licenses/**/greeting"))


def summary(channel, folder):
    (package,) = channel.glob("linux-64/paddlepaddle-*-repack_py313*.conda")
    extract(package, folder)
    paths = json.loads((folder / "info/paths.json").read_text())["paths"]
    depends = json.loads((folder / "info/index.json").read_text())["depends"]
    # Each tool writes the first two in its own way, and only rattler-build installs the tests.
    own_way = re.compile(r"bin/fleetrun$|/INSTALLER$|/test-files/")
    files = {path["_path"]: path["sha256"] for path in paths if not own_way.search(path["_path"])}
    return package.name, sorted(spec.split()[0] for spec in depends), files


@pytest.mark.heavy
@pytest.mark.parametrize("tool", ["conda-build", "boa"])
def test_the_repack_is_the_same_with_each_tool(channel, tmp_path, tool):
    output = tmp_path / "output"
    options = (
        "--tool",
        tool,
        "--output-dir",
        output,
        "--sources",
        official_wheel.wheel().parents[1],
    )
    result = build_locally("linux_64", "--from-wheel", *options)
    assert_succeeds(result, "audit: passed")
    assert re.search(r"\d+ passed", result.stdout)
    assert summary(output, tmp_path / "theirs") == summary(channel, tmp_path / "ours")
