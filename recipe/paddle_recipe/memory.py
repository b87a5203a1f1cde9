"""Print how many compile jobs fit in memory, given the number of cores."""

import os
import sys
from pathlib import Path

GIB = 2**30
BYTES_PER_JOB = 3.5 * GIB
CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def usable_memory() -> int:
    limits = [Path(name).read_text().strip() for name in CONTAINER_LIMITS if Path(name).exists()]
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([installed, *(int(limit) for limit in limits if limit != "max")])


def job_count(cores: int, memory: int) -> int:
    return max(1, min(cores, int(memory / BYTES_PER_JOB)))


if __name__ == "__main__":
    print(job_count(int(sys.argv[1]), usable_memory()))
