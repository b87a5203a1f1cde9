import json
import os
import runpy
import subprocess
from functools import cache

import pytest
from rattler import Version, VersionSpec

from paddle_feedstock import FEEDSTOCK, RECIPE
from paddle_feedstock.building import early_test
from paddle_feedstock.commands import smithy
from paddle_feedstock.fetching import tools
from paddle_feedstock.planning import configs, preflight, solving
from paddle_feedstock.planning.plan import Plan
from support import assert_fails, build_locally, contents

CONFIGS = [config.name for config in configs.available()]


@cache
def plan(name, **choices):
    return Plan(configs.find(name), FEEDSTOCK / "build_artifacts", **choices)


def names(specs):
    return {spec.split()[0] for spec in specs}


def test_the_configs_cover_each_platform_and_python():
    assert [(plan(name).platform, plan(name).python_version) for name in CONFIGS] == [
        *(("linux-64", "3.12"), ("linux-64", "3.13"), ("linux-64", "3.14")),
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

    on_disk = sorted(f"patches/{patch.name}" for patch in RECIPE.glob("patches/*.patch"))
    assert recipe["source"][0]["patches"] == on_disk
    imports, script = recipe["tests"]
    assert "paddle" in imports["python"]["imports"]
    assert imports["python"].get("pip_check", True)
    assert "pytest" in script["script"]


def test_safetensors_is_optional_on_riscv64_alone():
    for name in CONFIGS:
        required = [s for part in ("build", "host", "run") for s in plan(name).requirements(part)]
        assert any("safetensors" in spec for spec in required) == ("riscv64" not in name)


def test_a_platform_alone_means_the_newest_python_that_upstream_has_a_wheel_for():
    assert configs.find("linux_64").python == "3.13"
    assert configs.find("linux_64", "*3.14*").python == "3.14"
    assert configs.find("linux_riscv64").python == "3.14"


@pytest.mark.parametrize(
    ("name", "choices", "math", "has_sleef"),
    [
        ("linux_riscv64", {}, "vector", False),
        ("linux_riscv64", {"sleef": True}, "vector_sleef", True),
        ("linux_riscv64", {"scalar": True}, "scalar", False),
        ("linux_64", {}, "vector", True),
        ("linux_64", {"sleef": True}, "vector", True),
        ("linux_64", {"scalar": True}, "scalar", False),
    ],
)
def test_every_variant_builds_the_kernel_library_and_some_add_sleef(name, choices, math, has_sleef):
    chosen = plan(name, **choices)
    build = chosen.rendered["build"]
    assert build["string"].startswith(f"{math}_py")
    assert build["script"]["env"]["PADDLE_MATH"] == math
    assert build["script"]["env"]["PADDLE_SLEEF"] == ("ON" if has_sleef else "OFF")
    assert ("sleef" in names(chosen.requirements("host"))) == has_sleef
    assert "libhwy" in names(chosen.requirements("build"))
    assert "../kernels" in [source.get("path") for source in chosen.rendered["source"]]


def test_riscv64_needs_only_packages_that_are_known_there_or_pure_python():
    compiled = {"python", "numpy", "pillow", "protobuf", "libblas", "libcblas", "liblapack", "zlib"}
    pure = {
        *("httpx", "networkx", "opt_einsum", "packaging", "pip", "pyelftools", "python-installer"),
        *("setuptools", "threadpoolctl", "typing_extensions", "wheel"),
    }
    chosen = plan("linux_riscv64")
    assert names([*chosen.requirements("host"), *chosen.requirements("run")]) <= compiled | pure


def requirements_by_stock_rattler_build(*options, env=None):
    output = subprocess.check_output(
        [
            *(tools.program("build", "rattler-build"), "build", "--render-only", *options),
            *plan("linux_riscv64").recipe_arguments,
        ],
        env={**os.environ, **(env or {})},
    )
    return json.loads(output)[0]["recipe"]["requirements"]


def test_no_requirement_depends_on_a_variable():
    script = plan("linux_riscv64").rendered["build"]["script"]
    env = dict.fromkeys([*script["secrets"], *script["env"]], "set")
    assert requirements_by_stock_rattler_build(env=env) == requirements_by_stock_rattler_build()


def test_a_build_on_a_board_asks_for_no_tool_that_may_be_missing_there():
    native = requirements_by_stock_rattler_build("--build-platform", "linux-riscv64")
    assert not names(native["build"]) & {"ccache", "libhwy", "make", "sed"}
    assert {"jinja2", "pyyaml"} < names(native["host"])


def test_the_package_needs_a_python_no_older_than_the_builds():
    chosen = plan("linux_64_python3.14.____cp314")
    host = tools.solve(chosen.requirements("host"))
    (python,) = (record for record in host if record.name.normalized == "python")
    depends = solving.finalized(chosen)["depends"]
    assert [spec for spec in depends if spec.startswith(f"python >={python.version},<3.15")]


def test_the_early_test_imports_every_requirement_of_the_tests():
    listed = runpy.run_path(str(RECIPE / early_test.SCRIPT))["MODULES"]
    needed = [*plan("linux_64").requirements("run"), *solving.needed_by_tests(plan("linux_64"))]
    assert set(listed) == names(needed) - {"python", "liblapack", "pip"}


def test_python_and_scalar_override_a_config():
    chosen = plan("linux_riscv64", python="3.13", scalar=True)
    assert "python 3.13.* *_cp313" in chosen.requirements("host")
    assert chosen.rendered["build"]["string"].startswith("scalar_py313")
    assert not [spec for spec in chosen.requirements("host") if "sleef" in spec]


def test_a_python_that_paddle_does_not_know_is_refused(tmp_path):
    result = build_locally("linux_riscv64", "--python", "3.15", "--output-dir", tmp_path)
    assert_fails(result, "skips Python 3.15 on linux-riscv64", status=2)


def test_both_recipes_make_the_same_package():
    source, repack = plan("linux_64").rendered, plan("linux_64", from_wheel=True).rendered
    assert repack["build"]["string"].startswith("repack_")
    assert source["package"] == repack["package"]
    assert source["tests"] == repack["tests"]
    assert source["source"][1] == repack["source"][1]
    for key in ("python", "dynamic_linking"):
        assert source["build"][key] == repack["build"][key]
    source_run, repack_run = (
        {spec for spec in recipe["requirements"]["run"] if isinstance(spec, str)}
        for recipe in (source, repack)
    )
    assert source_run <= repack_run
    # Only upstream's binaries use Intel's OpenMP and TBB.
    added = {spec.split()[0] for spec in repack_run - source_run}
    assert added == {"llvm-openmp", "_openmp_mutex", "tbb"}
    (export,) = source["requirements"]["run_exports"]["weak"]
    assert export["pin_subpackage"]["upper_bound"] == "x.x"
    assert source["requirements"]["run_exports"] == repack["requirements"]["run_exports"]


def test_the_repack_outranks_vector_which_outranks_scalar_and_the_first_release():
    plans = (plan("linux_64", scalar=True), plan("linux_64"), plan("linux_64", from_wheel=True))
    scalar, vector, repack = (chosen.rendered["build"]["number"] for chosen in plans)
    assert 0 < scalar < vector < repack


@pytest.mark.parametrize(
    ("name", "version", "is_allowed"),
    [
        # conda-forge's first patchelf for riscv64 was 0.19.
        ("patchelf", "0.19.0", True),
        ("patchelf", "0.18.0", False),
        ("sleef", "3.9.0", True),
        ("sleef", "4.0.0", False),
    ],
)
def test_riscv64_takes_the_versions_that_it_has_and_not_the_harmful_ones(name, version, is_allowed):
    required = plan("linux_riscv64", sleef=True).rendered["requirements"]
    (spec,) = (s for s in (*required["build"], *required["host"]) if s.startswith(f"{name} "))
    assert VersionSpec(spec.split()[1]).matches(Version(version)) == is_allowed


def test_every_submodule_has_its_licence_packaged():
    chosen = plan("linux_riscv64")
    licensed = {name.rpartition("/")[0] for name in chosen.rendered["about"]["license_file"]}
    assert {entry.get("target_directory", "") for entry in chosen.downloaded_entries} <= licensed


@pytest.mark.parametrize("name", [name for name in CONFIGS if name.startswith("linux_64")])
def test_the_linux_64_environments_solve(name):
    assert preflight.check_packages(plan(name)) == []


def test_a_rerender_changes_nothing(tmp_path):
    smithy.rerender(tmp_path)
    assert contents(tmp_path) == contents(FEEDSTOCK / ".ci_support")
