"""Guest instructions on aarch64: the engine against ncnn, and against Paddle alone."""

from pathlib import Path

from paddle_feedstock.commands.measurement import Result, select
from paddle_feedstock.fetching import tools
from paddle_feedstock.planning import configs, emulation
from paddle_feedstock.planning.plan import Plan
from paddle_feedstock.toolbox.messages import Failure, say
from paddle_feedstock.toolbox.processes import Command, on_all_cores
from paddle_feedstock.toolbox.storage import scratch_folder

from . import MODEL_NAMES, cycles, environments, float16_reading, ncnn_counts
from .emulators import ARM_CPU
from .instructions import Count, count, counting_qemu
from .timing import THREAD_VARIABLES

UNIT = (
    "Guest instructions, for one run. The baseline is ncnn, or else Paddle with the library off.\n"
    f"{cycles.UNIT}\n{float16_reading.UNIT}"
)


def count_models(names: list[str], python: Path, sysroot: str) -> list[Result]:
    # The aarch64 package is Paddle 3.2.2, so that release saves its models.
    models = [environments.saved_model(environments.rivals(), name) for name in names]
    settings = {**environments.MODULE_PATH, **dict.fromkeys(THREAD_VARIABLES, "1")}

    def counts(switch: str) -> dict[str, Count]:
        env = settings | {"PADDLE_KERNELS": switch, "PYTHONHASHSEED": "0"}
        options = [word for name, value in env.items() for word in ("-E", f"{name}={value}")]
        qemu: Command = [counting_qemu("aarch64"), "-L", sysroot, "-cpu", ARM_CPU, *options]
        return dict(count(qemu, python, "-m", "benchmarks.linux_aarch64_worker", *models))

    say(f"Counting {', '.join(names)}")
    off, on = on_all_cores(counts, ["0", "1"])
    return [Result(name, off[name].instructions, on[name].instructions) for name in names]


def measure(pattern: str = "*") -> list[Result]:
    cases = ncnn_counts.cases(ARM_CPU) | cycles.cases("aarch64") | float16_reading.cases(ARM_CPU)
    names = select([*cases, *MODEL_NAMES], pattern)
    if tools.NATIVE != "linux-64":
        raise Failure("the qemu that counts instructions is for x86-64. Run this suite there.")
    results = on_all_cores(lambda name: cases[name](name), [n for n in names if n in cases])
    if not (models := [name for name in names if name in MODEL_NAMES]):
        return results
    plan = Plan(configs.find("linux_aarch64"), environments.OUTPUT, from_wheel=True)
    with scratch_folder() as scratch:
        python = environments.install_repack(scratch, plan)
        sysroot = emulation.environment(plan)["QEMU_LD_PREFIX"]
        return results + count_models(models, python, sysroot)
