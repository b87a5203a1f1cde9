"""kernels/ on Paddles that are not ours: untouched wheels, a repaired one, riscv64's headers."""

import os
import re
import shlex
import shutil
import sys

import pytest

import kernels_project
from kernels_project import PROJECT, install_kernels, new_venv, official_site
from paddle_feedstock import RECIPE
from paddle_feedstock.fetching import debian, official_wheel, tools
from paddle_feedstock.planning import configs, emulation
from paddle_feedstock.planning.plan import Plan
from paddle_feedstock.rehearsal import toolchain
from paddle_feedstock.toolbox.storage import cache, once
from paddle_recipe import patching
from support import feedstock, output_of

pytestmark = pytest.mark.heavy


def differences(python, report, *options):
    """The examples that verify finds fault with."""
    result = feedstock("verify", python.parents[1], "--report", report, *options)
    assert report.exists(), result.stdout
    return set(re.findall(r"^### (.*)", report.read_text(), re.MULTILINE))


def assert_reports(command, target):
    output = output_of(*command, "-m", "paddle_kernels")
    assert f"Vectors  {target}" in output and "Every result agrees" in output, output
    assert ("With PADDLE_FLOAT16=1: " in output) == (target == "NEON"), output


def test_the_x86_64_wheel(tmp_path):
    python = kernels_project.venv_with_kernels(tmp_path / "venv")
    assert_reports([python], "AVX2")
    if ours := differences(python, tmp_path / "ours.md"):
        assert ours <= differences(official_wheel.venv_python(), tmp_path / "theirs.md")


def test_the_aarch64_wheel(tmp_path):
    """pip and Paddle run under qemu. Only CMake and the compiler are this machine's."""
    plan = Plan(configs.find("linux_aarch64"), cache(), from_wheel=True)
    variables = emulation.environment(plan)
    qemu = [*emulation.launcher(plan.platform), "env", *map("=".join, variables.items())]
    # Paddle 3.2.2 needs the last two, and does not say so.
    beside = ["pip", "setuptools", "numpy<2.4"]

    def install(prefix):
        specs = [f"python={plan.python_version}", "libstdcxx", "libgomp"]
        tools.create_environment(
            prefix, specs, subdir=plan.platform, glibc=variables["CONDA_OVERRIDE_GLIBC"]
        )
        target = ["--platform=manylinux2014_aarch64", "--platform=manylinux_2_28_aarch64"]
        wanted = [official_wheel.wheel(plan.wheel), *beside, "--target", prefix / "wheels"]
        tools.pip("install", *wanted, *target, python=[official_wheel.venv_python(), "-I"])

    base = once("aarch64-wheel", (plan.wheel, beside), install)
    alone, python = (
        new_venv(tmp_path / name, base / "bin/python", base / "wheels", prefix=qemu)
        for name in ("alone", "venv")
    )
    compiler = kernels_project.tool_prefix() / "bin/aarch64-conda-linux-gnu-g++"
    install_kernels(python, qemu, CXX=compiler)
    assert_reports([*qemu, python], "NEON")
    # These are the examples that reach the wrappers most.
    chosen = ["--filter", os.environ.get("VERIFY_FILTER", "*nn.functional*")]
    if ours := differences(python, tmp_path / "ours.md", *chosen):
        assert ours <= differences(alone, tmp_path / "theirs.md", *chosen)


def test_a_wheel_that_auditwheel_has_repaired(tmp_path):
    """At worst auditwheel takes Paddle's own libraries for foreign ones, and renames them."""
    programs = tools.environment("auditwheel", ["auditwheel=6.6.0", "patchelf", "wheel"]) / "bin"
    output_of(programs / "wheel", "unpack", official_wheel.wheel(), "--dest", tmp_path)
    (tree,) = tmp_path.glob("paddlepaddle-*")
    outside = tmp_path / "outside"
    outside.mkdir()
    (tree / "paddle/libs/libcommon.so").rename(outside / "libcommon.so")
    (record,) = tree.glob("*.dist-info/RECORD")
    record.write_text(re.sub(r"paddle/libs/libcommon\.so,.*\n", "", record.read_text()))
    output_of(
        sys.executable,
        "-m",
        "zipfile",
        "-c",
        tmp_path / official_wheel.wheel().name,
        *tree.iterdir(),
    )
    kept = [f"--exclude={path.name}" for path in tree.glob("paddle/libs/*.so*")]
    output_of(
        *(programs / "auditwheel", "repair", "-z0", *kept, tmp_path / official_wheel.wheel().name),
        *("--wheel-dir", tmp_path / "repaired"),
        env={"PATH": f"{kernels_project.tool_prefix()}/bin:{programs}", "LD_LIBRARY_PATH": outside},
    )
    shutil.rmtree(outside)
    site = tmp_path / "site"
    shutil.unpack_archive(next(tmp_path.glob("repaired/*.whl")), site, "zip")
    assert list(site.glob("paddlepaddle.libs/libcommon-*.so"))
    python = new_venv(tmp_path / "venv", official_wheel.venv_python(), site, official_site())
    install_kernels(python)
    assert_reports([python], "AVX2")


@pytest.fixture(scope="module")
def gcc_14():
    """Debian 13's compiler for riscv64, which is what boards have."""

    def install(root):
        debian.unpack(root, "trixie", "amd64", [f"g++-14-{toolchain.TRIPLET}"])
        toolchain.run_in_place(root)

    root = once("riscv64-gcc-14", (), install)
    return shlex.join([f"{root}/usr/bin/{toolchain.TRIPLET}-g++-14", f"--sysroot={root}"])


def test_it_compiles_for_riscv64_with_gcc_14(gcc_14, tmp_path):
    site = shutil.copytree(official_wheel.text_files(), tmp_path / "site")
    (patch,) = RECIPE.glob("patches/0002-*")
    patching.apply_to_wheel(patch, site, tools.program("build", "patch"))
    env = kernels_project.build_environment()
    env |= {"CXX": gcc_14, "CXXFLAGS": f"-isystem {site}/paddle/include"}
    folder = tmp_path / "build"
    output_of("env", "cmake", "-S", PROJECT, "-B", folder, "-DPADDLE_HEADERS_ONLY=ON", env=env)
    output_of("env", "cmake", "--build", folder, "--parallel", 2, env=env)
    assert "RISC-V" in output_of("readelf", "-h", folder / "libpaddle_kernels.so")


def test_the_loops_are_right_with_debian_13s_gcc_and_highway(gcc_14, tmp_path):
    highway = once(
        "highway-1.2",
        (),
        lambda to: debian.unpack(to, "trixie", "amd64", ["libhwy-dev"], alone=True),
    )
    env = kernels_project.build_environment() | kernels_project.machines_environment()
    env |= {"KERNELS_RISCV64_CXX": gcc_14}
    env |= {"CMAKE_PREFIX_PATH": highway / "usr"}
    files = [PROJECT / f"tests/test_{name}.py" for name in ("accuracy", "choice", "loops")]
    files.append(PROJECT / "tests/engine/test_float16.py")
    options = ["-pno:cacheprovider", "-k", "VLEN or Zvfh or riscv64 or draft"]
    python = kernels_project.venv_with_kernels(tmp_path / "venv")
    output_of(python, "-B", "-m", "pytest", *options, *files, env=env)
