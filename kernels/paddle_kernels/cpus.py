"""Describe the cores that this process may run on. A board can have cores of several kinds."""

import ctypes
import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

CPUINFO = Path("/proc/cpuinfo")
# The fields of /proc/cpuinfo that tell kinds of core apart, on x86-64, aarch64 and riscv64.
NAME_FIELDS = ("model name", "CPU implementer", "CPU part", "uarch", "mvendorid", "marchid")
FEATURE_FIELDS = ("flags", "Features", "isa")
# Each machine's extension for vector arithmetic in float16.
HALF_PRECISION = re.compile(r"(?<![^ _])(avx512_fp16|asimdhp|zvfh)(?![^ _])")


def usable_kinds() -> list[tuple[dict[str, str], list[int]]]:
    """The fields of each kind of core, and the numbers of its usable cores."""
    kinds: dict[tuple[tuple[str, str], ...], list[int]] = {}
    for block in CPUINFO.read_text().split("\n\n"):
        fields = dict(re.findall(r"(?m)^(.*?)\s*: (.*)$", block))
        if (core := int(fields.get("processor", -1))) in os.sched_getaffinity(0):
            kind = tuple(one for one in fields.items() if one[0] in NAME_FIELDS + FEATURE_FIELDS)
            kinds.setdefault(kind, []).append(core)
    return [(dict(kind), cores) for kind, cores in kinds.items()]


def as_ranges(cores: list[int]) -> str:
    """Write the numbers as taskset takes them, as in 0-3,6."""
    groups = itertools.groupby(enumerate(cores), lambda pair: pair[1] - pair[0])
    runs = ([core for _, core in group] for _, group in groups)
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def vlen_on(cores: list[int], library: ctypes.CDLL) -> int:
    """Linux does not list VLEN, so this thread moves to the cores and asks one of them."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        return int(library.paddle_kernels_vlen())
    finally:
        os.sched_setaffinity(0, allowed)


def describe(library: ctypes.CDLL | None) -> Iterator[str]:
    """A few lines for each kind of core. VLEN is known only where the library uses RVV."""
    for fields, cores in usable_kinds():
        names = (f"{name} {fields[name]}" for name in NAME_FIELDS if name in fields)
        yield f"{as_ranges(cores)}: {', '.join(names).removeprefix('model name ')}"
        vlen = vlen_on(cores, library) if library else 0
        half = HALF_PRECISION.search(" ".join(fields.get(name, "") for name in FEATURE_FIELDS))
        precision = f"half precision ({half[0]})" if half else "no half precision listed"
        yield f"  VLEN {vlen}, {precision}" if vlen else f"  {precision}"
        if "isa" in fields:
            yield f"  {fields['isa']}"
