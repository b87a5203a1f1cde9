"""Paddle among processes: its own workers, and those of its user."""

import pytest
from running import attempt, complete

from support import isolated, mounted

# The default of Docker and Kubernetes.
SMALL_SHM = mounted("mount -t tmpfs -o size=64m tmpfs /dev/shm")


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
