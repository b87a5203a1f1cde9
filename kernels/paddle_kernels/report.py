"""The report that a board's owner sends: the machine, and results and times beside Paddle's own."""

import ctypes
import os
import platform
import re
from pathlib import Path

import numpy as np
import paddle

from . import library, trials

# Of the largest result. The sums here are short, so rounding stays far below it.
TOLERANCE = 1e-4
# What names the CPU in /proc/cpuinfo, on x86-64, aarch64 and riscv64.
CPU_FIELDS = ("model name", "CPU implementer", "CPU part", "uarch", "mvendorid", "isa")


def describe_cpu() -> str:
    fields = dict(re.findall(r"^(.*?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    return ", ".join([platform.machine(), *(fields[name] for name in CPU_FIELDS if name in fields)])


def show_machine() -> None:
    loaded = library.loaded()
    target = loaded.paddle_kernels_target().decode() if loaded else f"none: {library.obstacle()}"
    facts = {
        "CPU": describe_cpu(),
        "Cores": f"{len(os.sched_getaffinity(0))} of {os.cpu_count()}",
        "System": f"Linux {platform.release()}, Python {platform.python_version()}",
        "Paddle": f"{paddle.__version__}, commit {paddle.version.commit[:10]}",
        "Vectors": target,
    }
    if loaded:
        loaded.paddle_kernels_engine_target.restype = ctypes.c_char_p
        facts["Engine"] = loaded.paddle_kernels_engine_target().decode()
    print(*(f"{name:9}{fact}" for name, fact in facts.items()), sep="\n", flush=True)


def show_comparison() -> bool:
    """Return whether every result agrees with Paddle's own."""
    if not library.loaded():
        print("\nPaddle runs its own kernels, so there is nothing to compare.")
        return True
    print(f"\n{'':24}{'on, ms':>10}{'off, ms':>10}{'speed-up':>10}{'difference':>12}")
    wrong = []
    for trial in trials.run_all():
        difference = np.abs(trial.ours - trial.theirs).max() / np.abs(trial.theirs).max()
        times = f"{trial.on * 1e3:10.3f}{trial.off * 1e3:10.3f}{trial.off / trial.on:10.1f}"
        print(f"{trial.name:24}{times}{difference:12.0e}", flush=True)
        if not difference <= TOLERANCE:
            wrong.append(trial.name)
    if wrong:
        print(f"\nWRONG: {', '.join(wrong)}. Set PADDLE_KERNELS=0, and send us this report.")
    else:
        print("\nEvery result agrees with Paddle's own.")
    return not wrong
