"""Faults of the official wheel: each is there, and gone from the package."""

import json
import os
import re
from pathlib import Path

import pytest
from running import ORDINARY_USER, THREAD_CHOICES, attempt, complete

from paddle_feedstock import RECIPE
from paddle_feedstock.fetching import debian, tools
from support import isolated, output_of, run


@pytest.mark.heavy
@pytest.mark.parametrize("file", ["test_fixes.py", "test_import.py", "test_processes.py"])
def test_the_wheel_fails_the_tests_of_each_fix(wheel, ours, file, tmp_path):
    libraries = tmp_path / "libraries"
    libraries.mkdir()
    for name in ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py.py"):
        (libraries / name).symlink_to(tools.use_libraries("test") / name)
    (threadpoolctl,) = ours.parents[1].glob("lib/python3.??/site-packages/threadpoolctl.py")
    (libraries / threadpoolctl.name).symlink_to(threadpoolctl)
    tests, report = RECIPE / "tests" / file, tmp_path / "report.json"
    complete(wheel, "each_test_apart.py", tests, report, env={"PYTHONPATH": libraries})
    passed = json.loads(report.read_text())
    assert passed == {name: name.startswith("test_still_") for name in passed}
    assert set(passed.values()) == {True, False}


# Source builds have no AVX. The repack's library is made to say the same.
WITHOUT_AVX = """
import importlib.machinery as machinery
load = machinery.ExtensionFileLoader.exec_module
def load_without_avx(loader, module):
    load(loader, module)
    if module.__name__.endswith(".libpaddle"):
        module.is_compiled_with_avx = lambda: False
machinery.ExtensionFileLoader.exec_module = load_without_avx
import paddle
"""


def test_import_is_silent(ours):
    assert output_of(ours, "-W", "error", "-c", WITHOUT_AVX, env={"OMP_NUM_THREADS": 2}) == ""


@pytest.mark.heavy
def test_the_wheel_is_not_silent(wheel):
    output = output_of(wheel, "-c", WITHOUT_AVX, env={"OMP_NUM_THREADS": 2})
    assert "avx core" in output
    assert "OMP_NUM_THREADS" in output


def import_without_avx2(python):
    old_cpu = ("prlimit", "--core=0", debian.qemu("x86_64"), "-cpu", "IvyBridge")
    return run(*old_cpu, python, "-c", "import paddle").stdout.splitlines()[-1]


def test_a_cpu_without_avx2_gets_an_explanation(ours):
    assert re.match(r"ImportError: .*AVX2", import_without_avx2(ours))


@pytest.mark.heavy
def test_the_wheel_dies_without_avx2(wheel):
    assert "Illegal instruction" in import_without_avx2(wheel)


@pytest.fixture
def as_user(tmp_path):
    """Options that run a program offline, without privilege, with its own home/ and tmp/."""
    home, temporary = tmp_path / "home", tmp_path / "tmp"
    home.mkdir()
    temporary.mkdir()
    folders = {"HOME": home, "XDG_CACHE_HOME": home / ".cache", "TMPDIR": temporary}
    env = {**folders, "no_proxy": "127.0.0.1"}
    return {"prefix": [*isolated(), *ORDINARY_USER], "env": env, "cwd": tmp_path}


@pytest.mark.parametrize("read_only", ["home", "home/.cache"])
def test_an_ordinary_user_with_a_read_only_home(ours, read_only, as_user, tmp_path):
    (tmp_path / read_only).mkdir(exist_ok=True)
    (tmp_path / read_only).chmod(0o555)
    complete(ours, "caches.py", "fill", **as_user)
    assert (tmp_path / "tmp/paddle-cache-1000").stat().st_mode & 0o777 == 0o700


@pytest.mark.heavy
def test_the_wheel_needs_a_home_to_write(wheel, as_user, tmp_path):
    (tmp_path / "home").chmod(0o555)
    assert "PermissionError" in attempt(wheel, "caches.py", "fill", **as_user).stdout


def test_a_read_only_cache_is_still_read(ours, as_user, tmp_path):
    complete(ours, "caches.py", "fill", **as_user)
    assert not list(tmp_path.glob("tmp/paddle-cache-*"))
    for folder in tmp_path.glob("home/**/"):
        folder.chmod(0o555)
    complete(ours, "caches.py", "reuse", **as_user)


def test_a_temporary_cache_that_others_can_write_is_not_used(ours, tmp_path):
    planted = tmp_path / f"paddle-cache-{os.getuid()}"
    planted.mkdir()
    planted.chmod(0o777)
    code = "import paddle; print(paddle.utils.cpp_extension.get_build_directory())"
    chosen = output_of(ours, "-c", code, env={"HOME": os.devnull, "TMPDIR": tmp_path})
    assert chosen.startswith(f"{planted}-")
    assert not list(planted.iterdir())


def test_a_temporary_cache_that_is_removed_comes_back_private(ours, as_user):
    as_user["env"]["HOME"] = os.devnull
    complete(ours, "removed_cache.py", **as_user)


def test_hadoop_gets_paths_whole(ours, tmp_path):
    complete(ours, "hadoop_paths.py", cwd=tmp_path)


@pytest.mark.heavy
def test_the_wheel_splits_hadoop_paths(wheel, tmp_path):
    assert "assert client.ls_dir(" in attempt(wheel, "hadoop_paths.py", cwd=tmp_path).stdout


MKLML_SETTINGS = """
import ctypes, os, paddle
mklml = ctypes.CDLL(os.path.join(paddle.sysconfig.get_lib(), "libmklml_intel.so"))
print(mklml.mkl_serv_cpu_detect(), mklml.MKL_Get_Max_Threads(), "MKL_DEBUG_CPU_TYPE" in os.environ)
"""


def test_mklml_gets_the_widest_kernels_and_one_thread_unless_the_user_chooses(ours):
    unset = ["env", *(f"--unset={name}" for name in THREAD_CHOICES)]
    kernels, threads, is_left_set = output_of(*unset, ours, "-c", MKLML_SETTINGS).split()
    # 5 is AVX2 and 7 is AVX-512. MKLML picks or betters them by itself on Intel's CPUs.
    assert int(kernels) >= (7 if "avx512bw" in Path("/proc/cpuinfo").read_text() else 5)
    assert (threads, is_left_set) == ("1", "False")

    chosen = ("MKL_DEBUG_CPU_TYPE=4", "OMP_NUM_THREADS=2", "MKL_DYNAMIC=false")
    assert output_of(*unset, *chosen, ours, "-c", MKLML_SETTINGS).split() == ["4", "2", "True"]


MKL_KERNELS_BY_CPU = """
from paddle._conda.x86 import Cpu, mkl_kernels_for
intel, amd, avx2, fma, avx512f, avx512 = 1, 2, 0x400, 0x4400, 0xC400, 0xF0C400
for vendor, features in (intel, avx512), (amd, avx2), (amd, fma), (amd, avx512f), (amd, avx512):
    print(mkl_kernels_for(Cpu(vendor=vendor, features=features)))
"""


def test_mklml_is_given_no_kernels_that_the_cpu_lacks(ours):
    assert output_of(ours, "-c", MKL_KERNELS_BY_CPU).split() == ["None", "None", "5", "5", "7"]
