"""Paddle among processes: its own workers, and those of its user."""

import pytest
from running import attempt, complete

from support import isolated, mounted

# The default of Docker and Kubernetes.
SMALL_SHM = mounted("mount -t tmpfs -o size=64m tmpfs /dev/shm")
# The files of both versions of cgroup. They set no real limit.
ONE_CPU = mounted(
    "mount -t tmpfs tmpfs /sys/fs/cgroup",
    "mkdir /sys/fs/cgroup/cpu",
    "echo 100000 100000 > /sys/fs/cgroup/cpu.max",
    "echo 100000 > /sys/fs/cgroup/cpu/cpu.cfs_quota_us",
    "echo 100000 > /sys/fs/cgroup/cpu/cpu.cfs_period_us",
)


@pytest.mark.heavy
def test_workers_of_spawn_and_launch_keep_one_thread(ours, tmp_path):
    complete(ours, "workers.py", prefix=isolated(), cwd=tmp_path)


def test_a_data_loader_in_a_containers_shared_memory(ours):
    complete(ours, "large_batches.py", prefix=SMALL_SHM)


@pytest.mark.heavy
def test_the_wheel_overflows_shared_memory(wheel):
    result = attempt(wheel, "large_batches.py", prefix=SMALL_SHM)
    assert "insufficient shared memory" in result.stdout


def test_graphs_run_in_a_forked_pool_that_ends_quietly(ours, tmp_path):
    assert "FatalError" not in complete(ours, "forked_pool.py", cwd=tmp_path)


@pytest.mark.parametrize("variable", [None, "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"])
def test_a_quota_binds_every_pool_but_one_that_the_user_sized(variable, ours, tmp_path):
    prefix = [*ONE_CPU, "env", *([f"{variable}=2"] if variable else [])]
    lines = complete(ours, "busy_threads.py", prefix=prefix, cwd=tmp_path).splitlines()
    assert "predictor: 1 and 1" in lines
    assert ("svd: 2 and 2" if variable else "svd: 1 and 1") in lines
