"""Count a model's runs in our engine, on one thread."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from paddle_feedstock.toolbox.messages import Failure, say
from paddle_feedstock.toolbox.processes import Command
from paddle_feedstock.toolbox.storage import once, scratch_folder, sha256

from . import OCR_NAMES, V6_NAMES, environments
from .cross_builds import KERNELS, build
from .emulators import ARM_CPU, machine_of, our_emulator
from .environments import HERE, MODULE_PATH
from .instructions import Count, count

# ncnn takes no batches.
SHAPES = {
    **{"det": (1, 3, 320, 320), "cls": (1, 3, 48, 192), "rec": (1, 3, 48, 320)},
    **{"v6 small det": (1, 3, 320, 320), "v6 small rec": (1, 3, 48, 320)},
    **{"MobileNetV3": (1, 3, 224, 224), "ResNet-18": (1, 3, 224, 224), "encoder": (1, 128, 256)},
}


class Runs(NamedTuple):
    # It also does what each engine puts off until it knows the input's shape.
    first: Count
    second: Count


def model_files(name: str) -> Path:
    if name in (*OCR_NAMES, *V6_NAMES):
        return environments.ocr_model(name, SHAPES[name])
    return environments.exported_model(name)


def kept_runs(cpu: str, inputs: object, measure: Callable[[], list[tuple[str, Count]]]) -> Runs:
    """Counts repeat, so they are kept until one of their inputs changes."""
    folder = once("runs", inputs, lambda to: (to / "runs").write_text(json.dumps(measure())))
    counts = [Count(*numbers) for _, numbers in json.loads((folder / "runs").read_text())]
    # The counter reads every instruction as RISC-V's, so on Arm its weights mean nothing.
    return Runs(
        *(one._replace(weighted=one.instructions) if cpu == ARM_CPU else one for one in counts)
    )


def run_module(module: str, *arguments: str | Path) -> str:
    """Run one that also needs the engine's Python, or the files of its test program."""
    path = f"{MODULE_PATH['PYTHONPATH']}:{KERNELS}:{KERNELS / 'tests/engine'}"
    return environments.run_module(environments.rivals(), module, *arguments, PYTHONPATH=path)


def run_subgraphs(*arguments: str | Path) -> None:
    run_module("subgraphs", *arguments)


def subgraph_files(model: Path, precision: str = "float32") -> Path:
    sources = [HERE / "subgraphs.py", *sorted(KERNELS.glob("paddle_kernels/engine/**/*.py"))]
    inputs = (model, precision, [sha256(path) for path in sources])
    return once("subgraph", inputs, lambda to: run_subgraphs("write", model, to, precision))


def in_our_engine(name: str, cpu: str = "VLEN 256", precision: str = "float32") -> Runs:
    model, program = model_files(name), build("run_subgraph", machine_of(cpu))
    files, qemu = subgraph_files(model, precision), our_emulator(cpu)

    def measure() -> list[tuple[str, Count]]:
        say(f"Counting {name} in the engine, {cpu}, {precision}")
        with scratch_folder() as scratch:
            arguments: Command = [files / "case", "1", "2", scratch / "output"]
            counted = count(qemu, program, *arguments)
            if (scratch / "output-redone").exists():
                raise Failure(f"{name} overflowed, so its count is not that of float16")
            run_subgraphs("check", model, scratch / "output0", precision)
        return counted

    return kept_runs(cpu, (qemu, sha256(program), files), measure)
