"""The faults that cost other riscv64 ports their builds, and those behind patches 0001-0005."""

import shutil
import zipfile
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from paddle_feedstock.building import channel
from paddle_feedstock.fetching import official_wheel
from paddle_feedstock.planning import preflight
from paddle_feedstock.toolbox.messages import Failure
from support import assert_fails, assert_succeeds, feedstock, replace_in


@pytest.mark.heavy
def test_a_python_package_without_riscv64_binaries_stops_preflight(riscv, tmp_path):
    plan = riscv.plan
    assert preflight.check_packages(plan) == []
    without = shutil.ignore_patterns("numpy-*", "pillow-*")
    shutil.copytree(urlsplit(plan.channels[0]).path, tmp_path / "channel", ignore=without)
    channel.index(tmp_path / "channel")
    channels = f"{(tmp_path / 'channel').as_uri()},conda-forge"
    poorer = replace(plan, overrides={**plan.overrides, "channel_sources": channels})
    host, _ = preflight.check_packages(poorer)
    assert "host" in host and "numpy" in host and "pillow" in host


def test_without_0004_cmake_asks_for_a_libpython(attempt):
    assert not list(attempt.built.prefix.glob("lib/libpython*"))
    attempt.revert("0004")
    assert_fails(attempt.run("configure"), "Could NOT find PythonLibs", "PYTHON_LIBRARIES")


def test_without_0005_the_vendored_openblas_is_named(attempt):
    attempt.revert("0005")
    assert_fails(attempt.run("gate"), "gate: error: the BLAS provider is the vendored OpenBLAS")


def test_a_sub_builds_hidden_log_is_shown(attempt):
    attempt.append("third_party/glog/CMakeLists.txt", 'message(FATAL_ERROR "No riscv64 target")')
    result = attempt.run("headers")
    assert result.returncode != 0
    assert (
        "No riscv64 target" in result.stdout.partition("--- hidden log build/third_party/glog")[2]
    )


def test_only_without_0003_is_lapack_downloaded(attempt, host):
    replace_in(attempt.source / "cmake/external/lapack.cmake", "file://${lapack}", host.url)
    assert_succeeds(attempt.run("configure", no_proxy="127.0.0.1"))
    assert host.requests == []
    attempt.revert("0003")
    attempt.run("configure", no_proxy="127.0.0.1")
    assert host.requests == ["/lapack-x86_64.tar.gz"]


def test_a_third_party_that_nothing_waits_for_fails_before_the_compile(attempt):
    late = 'add_custom_target(extern_late COMMAND "${CMAKE_CXX_COMPILER}" -c absent.cc)'
    attempt.append("cmake/third_party.cmake", f"{late}\nadd_dependencies(third_party extern_late)")
    result = attempt.run("headers")
    assert result.returncode != 0
    assert "absent.cc: No such file" in result.stdout.partition("==> dependencies")[2]


def test_asking_for_libquadmath_is_caught_before_the_compile(attempt):
    attempt.append("cmake/conda/external/lapack.cmake", "set(GNU_RT_LIB_1 /none/libquadmath.so.0)")
    assert_fails(attempt.run("gate"), "gate: error: setup.py would copy", "libquadmath.so.0")


@pytest.mark.heavy
def test_a_checkout_of_a_tag_fails_only_without_the_shim(attempt):
    # The rehearsal has already run this same sub-build with the shim.
    assert "git checkout v0.4.0" in (attempt.source / "cmake/third_party.cmake").read_text()
    replace_in(attempt.recipe / "paddle_recipe/git-shim.sh", "checkout | fetch)", "fetch)")
    result = attempt.run("headers")
    assert result.returncode != 0
    assert "not a git repository" in result.stdout


@pytest.mark.heavy
def test_sleef_is_off_before_third_parties_are_read(attempt):
    attempt.edit_build_script("-DWITH_SLEEF=OFF", "-DWITH_SLEEF=ON")
    assert_succeeds(attempt.run("configure"))
    assert not [flag for flag in attempt.project.core.arguments if "SLEEF" in flag]


def test_sleef_switched_off_too_late_is_caught(attempt):
    attempt.edit_build_script("-DWITH_SLEEF=OFF", "-DWITH_SLEEF=ON")
    replace_in(attempt.source / "cmake/conda/riscv.cmake", " WITH_SLEEF)", ")")
    attempt.append("CMakeLists.txt", "set(WITH_SLEEF OFF)")
    result = attempt.run("gate")
    assert_fails(result, "PADDLE_WITH_SLEEF is defined, but phi_core does not link libsleef")


def wheel_with(riscv, folder, name, content):
    wheel = Path(shutil.copy(next(riscv.source.glob("dist/*.whl")), folder))
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.writestr(f"paddle/libs/{name}", content)
    return wheel


def test_x86_lapack_in_a_riscv64_wheel_is_named(riscv, tmp_path):
    with zipfile.ZipFile(official_wheel.wheel()) as archive:
        lapack = archive.read("paddle/libs/liblapack.so.3")
    result = feedstock("audit", wheel_with(riscv, tmp_path, "liblapack.so.3", lapack))
    assert_fails(result, "liblapack.so.3: wrong machine", "liblapack.so.3: bundled LAPACK")


@pytest.mark.parametrize("recipe_links", [True, False])
def test_a_call_into_libatomic_is_linked_or_named(riscv, tmp_path, recipe_links):
    source, library = tmp_path / "lock.cc", tmp_path / "liblock.so"
    source.write_text("char lock(char* c) { return __atomic_exchange_n(c, 1, __ATOMIC_ACQUIRE); }")
    links = [word for word in riscv.project.targets["phi_core"].link_arguments if "atomic" in word]
    # -mno-inline-atomics makes this compiler do what GCC 12 does.
    options = ["-shared", "-fPIC", "-mno-inline-atomics", "-o", library]
    riscv.compile(source, *options, *(links if recipe_links else []))
    result = feedstock("audit", wheel_with(riscv, tmp_path, library.name, library.read_bytes()))
    assert ("nothing provides __atomic_exchange_1" in result.stdout) != recipe_links


def test_without_0001_m64_reaches_riscv64(attempt):
    attempt.revert("0001")
    # Present but empty, so that no file is missing.
    (attempt.source / "cmake/conda/riscv.cmake").touch()
    assert_fails(attempt.run("gate"), "x86 argument -m64 reached a linux-riscv64 command")


@pytest.mark.parametrize(
    ("header", "intrinsic"),
    [("backends/cpu/cpu_info.h", "__cpuid_count"), ("kernels/funcs/search_compute.h", "__m128")],
)
def test_without_0002_x86_intrinsics_are_compiled(attempt, tmp_path, header, intrinsic):
    attempt.revert("0002")
    # Present but empty, so that the error names the instruction and not a missing file.
    for name in ("cpuid.h", "immintrin.h"):
        (tmp_path / name).touch()
    flags = [f"-I{attempt.source}", *attempt.built.flags, f"-I{tmp_path}", "-fsyntax-only"]
    with pytest.raises(Failure, match=intrinsic):
        attempt.built.compile(*flags, "-xc++", attempt.source / "paddle/phi" / header)
