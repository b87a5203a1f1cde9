from functools import cache

import pytest

from paddle_feedstock import FEEDSTOCK, RECIPE, configs, official, preflight, smithy, tools
from paddle_feedstock.plan import Plan
from support import contents

CONFIGS = [config.name for config in configs.available()]


@cache
def plan(name, **choices):
    return Plan(configs.find(name), FEEDSTOCK / "build_artifacts", **choices)


def test_the_configs_cover_each_platform_and_python():
    assert [(plan(name).platform, plan(name).python_version) for name in CONFIGS] == [
        *(("linux-64", "3.12"), ("linux-64", "3.13")),
        *(("linux-aarch64", "3.12"), ("linux-aarch64", "3.13")),
        ("linux-riscv64", "3.14"),
    ]


@pytest.mark.parametrize("name", CONFIGS)
def test_a_config_renders_with_its_toolchain_patches_and_tests(name):
    recipe, platform = plan(name).rendered, plan(name).platform
    gcc, glibc = ("15", "2.39") if platform == "linux-riscv64" else ("14", "2.28")
    build = recipe["requirements"]["build"]
    assert {f"gcc_{platform} {gcc}.*", f"gxx_{platform} {gcc}.*"} < set(build)
    assert f"sysroot_{platform} {glibc}.*" in build
    assert (f"cross-python_{platform}" in build) == (platform != tools.NATIVE)

    on_disk = sorted(f"patches/{patch.name}" for patch in RECIPE.glob("patches/00*.patch"))
    assert recipe["source"][0]["patches"] == on_disk
    imports, script = recipe["tests"]
    assert "paddle" in imports["python"]["imports"]
    assert imports["python"].get("pip_check", True)
    assert "pytest" in script["script"]


def test_safetensors_is_optional_on_riscv64_alone():
    for name in CONFIGS:
        required = [s for part in ("build", "host", "run") for s in plan(name).requirements(part)]
        assert any("safetensors" in spec for spec in required) == ("riscv64" not in name)


def test_python_and_scalar_override_a_config():
    chosen = plan("linux_riscv64", python="3.15", scalar=True)
    assert "python 3.15.* *_cp315" in chosen.requirements("host")
    assert chosen.rendered["build"]["string"].startswith("scalar_py315")
    assert not [spec for spec in chosen.requirements("host") if "sleef" in spec]


def test_both_recipes_make_the_same_package():
    source, repack = plan("linux_64").rendered, official.plan().rendered
    assert repack["build"]["string"].startswith("repack_")
    assert source["package"] == repack["package"]
    assert source["tests"] == repack["tests"]
    for key in ("python", "dynamic_linking"):
        assert source["build"][key] == repack["build"][key]
    source_run, repack_run = (set(recipe["requirements"]["run"]) for recipe in (source, repack))
    assert source_run <= repack_run
    # The source recipe gets its runtimes from the compilers' run exports.
    runtimes = {"__glibc", "libgcc", "libstdcxx", "llvm-openmp", "_openmp_mutex"}
    assert {spec.split()[0] for spec in repack_run - source_run} == runtimes


def test_every_submodule_has_its_licence_packaged():
    recipe = plan("linux_riscv64").rendered
    licensed = {name.rpartition("/")[0] for name in recipe["about"]["license_file"]}
    assert {source.get("target_directory", "") for source in recipe["source"]} <= licensed


@pytest.mark.parametrize("name", [name for name in CONFIGS if name.startswith("linux_64")])
def test_the_linux_64_environments_solve(name):
    assert preflight.check_packages(plan(name)) == []


def test_conda_smithy_finds_no_lint():
    assert "is in fine form" in smithy.conda_smithy("lint", "recipe", cwd=FEEDSTOCK)


def test_a_rerender_changes_nothing(tmp_path):
    smithy.rerender(tmp_path)
    assert contents(tmp_path) == contents(FEEDSTOCK / ".ci_support")
