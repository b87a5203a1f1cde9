"""Guest instructions of real Paddle on aarch64, with the kernel library on and off."""

import tempfile
from pathlib import Path

from paddle_feedstock import configs, emulation, tools
from paddle_feedstock.measurement import Result, select
from paddle_feedstock.messages import Failure, say
from paddle_feedstock.plan import Plan
from paddle_feedstock.processes import Command, on_all_cores

from . import MODEL_NAMES, environments
from .instructions import Count, count, counting_qemu
from .timing import THREAD_VARIABLES

UNIT = "Guest instructions, for one run of a predictor. The baseline has PADDLE_KERNELS=0."
# It has NEON and no SVE, like most Arm boards.
CPU = "neoverse-n1"


def count_models(names: list[str], python: Path, sysroot: str) -> list[Result]:
    # The aarch64 package is Paddle 3.2.2, so that release saves its models.
    models = environments.saved_models(environments.rivals())
    qemu: Command = [counting_qemu("aarch64"), "-L", sysroot, "-cpu", CPU]

    def count_with(library: str) -> dict[str, Count]:
        say(f"Counting with PADDLE_KERNELS={library}")
        settings = {**environments.MODULE_PATH, **dict.fromkeys(THREAD_VARIABLES, "1")}
        settings |= {"PADDLE_KERNELS": library, "PYTHONHASHSEED": "0"}
        options = [word for name, value in settings.items() for word in ("-E", f"{name}={value}")]
        program: Command = [python, "-m", "benchmarks.linux_aarch64_worker", models, *names]
        return dict(count([*qemu, *options], *program))

    off, on = on_all_cores(count_with, ("0", "1"))
    return [Result(name, off[name].instructions, on[name].instructions) for name in names]


def measure(pattern: str = "*") -> list[Result]:
    names = select(MODEL_NAMES, pattern)
    if tools.NATIVE != "linux-64":
        raise Failure("the qemu that counts instructions is for x86-64. Run this suite there.")
    plan = Plan(configs.find("linux_aarch64"), environments.OUTPUT, from_wheel=True)
    with tempfile.TemporaryDirectory() as scratch:
        python = environments.install_repack(Path(scratch), plan)
        return count_models(names, python, emulation.environment(plan)["QEMU_LD_PREFIX"])
