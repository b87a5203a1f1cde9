"""How many threads this process may use, under its affinity and its container's CPU quota."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

CGROUPS = Path("/sys/fs/cgroup")
OWN_PROCESS = Path("/proc/self")
# The variable that each kind of library reads before OMP_NUM_THREADS, by threadpoolctl's names.
OWN_VARIABLES = {
    "openblas": "OPENBLAS_NUM_THREADS",
    "mkl": "MKL_NUM_THREADS",
    "blis": "BLIS_NUM_THREADS",
}

# The official wheel sets OMP_NUM_THREADS to 1 where the user has not set it. hook.py sees that.
paddle_set_the_variable = False


def lines_in(path: Path) -> list[str]:
    """Which of a cgroup's files exist depends on its version and on its controllers."""
    try:
        return os.fsdecode(path.read_bytes()).splitlines()
    except OSError:
        return []


def cpu_groups() -> Iterator[Path]:
    """The folders of this process's group and of all groups above it, in cgroup v1 and v2."""
    mounts = [line.split() for line in lines_in(OWN_PROCESS / "mountinfo")]
    roots = {Path(fields[4]): fields[3] for fields in mounts}
    for line in lines_in(OWN_PROCESS / "cgroup"):
        _, controllers, name = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        top = (CGROUPS / "cpu").resolve() if controllers else CGROUPS
        # A container may have only its own part of the tree mounted.
        group, root = PurePosixPath(name), roots.get(top, "/")
        group = group.relative_to(root if group.is_relative_to(root) else "/")
        yield from (top / folder for folder in (group, *group.parents))


def quotas() -> Iterator[int]:
    for group in cpu_groups():
        files = ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        words = " ".join(line for name in files for line in lines_in(group / name)).split()
        # No limit is written as "max" or as -1.
        if len(words) == 2 and all(map(str.isdecimal, words)):
            yield max(int(words[0]) // int(words[1]), 1)


def usable() -> int:
    """The number of whole cores that this process can keep busy."""
    return min([len(os.sched_getaffinity(0)), *quotas()])


def count_in_environment(variable: str = "OMP_NUM_THREADS") -> int | None:
    # OpenMP takes a list, whose first number is for the outermost loops.
    text = os.environ.get(variable, "").partition(",")[0].strip()
    if variable == "OMP_NUM_THREADS" and paddle_set_the_variable and text == "1":
        return None
    return int(text) if text.isdecimal() and int(text) else None


def threads(chosen: int | None) -> int:
    """The size of a pool, given the number that the user set in a Config, if any."""
    limit = usable()
    return max(min(chosen or count_in_environment() or limit, limit), 1)


def limit_libraries() -> None:
    """BLAS and OpenMP heed the affinity, but not the quota. A count in the environment wins."""
    limit = usable()
    if limit == len(os.sched_getaffinity(0)) or count_in_environment():
        return
    import threadpoolctl

    for library in threadpoolctl.ThreadpoolController().lib_controllers:
        if not count_in_environment(OWN_VARIABLES.get(library.internal_api, "OMP_NUM_THREADS")):
            library.set_num_threads(min(library.num_threads, limit))
