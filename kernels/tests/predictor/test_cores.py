"""The count of usable cores, on cgroup trees laid out as Linux and Docker lay them out."""

import os

import pytest

from paddle_kernels import cores

V1 = "5:memory:/elsewhere\n3:cpu,cpuacct:{}\n0::/\n"


def version_1(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": 100000}


# Each has the process's groups, the part of the tree that is mounted, its files, and the count.
TREES = {
    "none": ("", "/", {}, 64),
    "v2, unlimited": ("0::/\n", "/", {"cpu.max": "max 100000"}, 64),
    "v2": ("0::/\n", "/", {"cpu.max": "250000 100000"}, 2),
    "v2, less than one": ("0::/\n", "/", {"cpu.max": "5000 100000"}, 1),
    "v2, limited above": (
        *("0::/pod/app\n", "/"),
        {"pod/cpu.max": "300000 100000", "pod/app/cpu.max": "800000 100000"},
        3,
    ),
    "v2, a neighbour's limit": ("0::/app\n", "/", {"other/cpu.max": "100000 100000"}, 64),
    "v1, unlimited": (V1.format("/"), "/", version_1("cpu", -1), 64),
    "v1, nested": (
        V1.format("/a/b"),
        "/",
        version_1("cpu/a", 400000) | version_1("cpu/a/b", -1),
        4,
    ),
    "v1, in Docker": (V1.format("/docker/x"), "/docker/x", version_1("cpu", 200000), 2),
    "v1, nested in Docker": (V1.format("/docker/x/y"), "/docker/x", version_1("cpu/y", 500000), 5),
}


@pytest.fixture
def lay_out(tmp_path, monkeypatch):
    monkeypatch.setattr(cores, "CGROUPS", tmp_path)
    monkeypatch.setattr(cores, "OWN_PROCESS", tmp_path)
    monkeypatch.setattr(cores, "paddle_set_the_variable", False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))

    def write(groups, root, files):
        mount = f"37 36 0:33 {root} {tmp_path}/cpu rw - cgroup cgroup rw,cpu"
        for name, text in {"cgroup": groups.strip(), "mountinfo": mount, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n" if text else "")

    return write


@pytest.mark.parametrize("name", TREES)
def test_the_tightest_quota_counts(name, lay_out):
    *tree, expected = TREES[name]
    lay_out(*tree)
    assert cores.usable() == expected


@pytest.mark.parametrize(
    ("chosen", "variable", "expected"),
    [
        (None, "", 4),
        (None, "many", 4),
        (1, "3", 1),
        (None, "3,2", 3),
        (None, "16", 4),
        (10, "", 4),
    ],
)
def test_the_config_then_the_variable(chosen, variable, expected, lay_out, monkeypatch):
    lay_out("0::/", "/", {"cpu.max": "400000 100000"})
    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    assert cores.threads(chosen) == expected


def test_the_official_wheels_own_setting_is_no_choice(lay_out, monkeypatch):
    lay_out("0::/", "/", {"cpu.max": "400000 100000"})
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert cores.threads(None) == 1
    cores.paddle_set_the_variable = True
    assert cores.threads(None) == 4
