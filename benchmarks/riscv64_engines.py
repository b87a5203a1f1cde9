"""Count a model's runs in our engine and in ncnn, on one thread."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from paddle_feedstock.fetching.rapidocr import unpacked
from paddle_feedstock.rehearsal import toolchain
from paddle_feedstock.toolbox.messages import Failure, say
from paddle_feedstock.toolbox.processes import Command, run
from paddle_feedstock.toolbox.storage import once, scratch_folder, sha256

from . import OCR_NAMES, V6_NAMES, environments
from .cross_builds import KERNELS, build
from .environments import HERE, MODULE_PATH, digests
from .instructions import Count, count, counting_qemu

NCNN, PNNX = "ncnn==1.0.20261020", "pnnx==20261020"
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


def emulator(cpu: str, **env: str) -> Command:
    counting = replace(toolchain.get(), qemu=counting_qemu("riscv64"))
    return counting.emulator(cpu, "netlib", **env)


def model_files(name: str) -> Path:
    if name in (*OCR_NAMES, *V6_NAMES):
        return environments.ocr_model(name, SHAPES[name])
    return environments.exported_model(name)


def kept_runs(inputs: object, measure: Callable[[], list[tuple[str, Count]]]) -> Runs:
    """Counts repeat, so they are kept until one of their inputs changes."""
    folder = once("runs", inputs, lambda to: (to / "runs").write_text(json.dumps(measure())))
    return Runs(*(Count(*numbers) for _, numbers in json.loads((folder / "runs").read_text())))


def vectors_reported() -> Path:
    cross, source = toolchain.get(), HERE / "programs/vectors.c"

    def compile_into(folder: Path) -> None:
        run([*cross.command("gcc"), "-shared", "-fPIC", source, "-o", folder / "vectors.so"])

    return once("riscv64-vectors", (cross.root, sha256(source)), compile_into) / "vectors.so"


def our_emulator(cpu: str) -> Command:
    preload = {} if cpu == "no V" else {"LD_PRELOAD": str(vectors_reported())}
    return emulator(cpu, PADDLE_KERNELS="1", **preload)


def run_subgraphs(*arguments: str | Path) -> None:
    path = f"{MODULE_PATH['PYTHONPATH']}:{KERNELS}:{KERNELS / 'tests/engine'}"
    command: Command = [environments.rivals(), "-m", "benchmarks.subgraphs", *arguments]
    run(command, env={"PYTHONPATH": path})


def subgraph_files(model: Path) -> Path:
    sources = [HERE / "subgraphs.py", *sorted(KERNELS.glob("paddle_kernels/engine/**/*.py"))]
    inputs = (model, [sha256(path) for path in sources])
    return once("subgraph", inputs, lambda folder: run_subgraphs("write", model, folder))


def in_our_engine(name: str, cpu: str = "VLEN 256") -> Runs:
    model, program = model_files(name), build("run_subgraph")
    files = subgraph_files(model)
    qemu = our_emulator(cpu)

    def measure() -> list[tuple[str, Count]]:
        say(f"Counting {name} in the engine, {cpu}")
        with scratch_folder() as scratch:
            arguments: Command = [files / "case", "1", "2", scratch / "output"]
            counted = count(qemu, program, *arguments)
            run_subgraphs("check", model, scratch / "output0")
        return counted

    return kept_runs((qemu, sha256(program), files), measure)


def converted(name: str) -> Path:
    """What ncnn's own converter makes of the ONNX file, or of the tidied one if there is one."""
    is_tidied = name in (*OCR_NAMES, *V6_NAMES)
    source = model_files(name).with_suffix(".tidied.onnx" if is_tidied else ".onnx")
    pnnx = unpacked("pnnx", PNNX) / "pnnx/pnnx"

    def convert(folder: Path) -> None:
        (folder / "model.onnx").symlink_to(source)
        shape = ",".join(map(str, SHAPES[name]))
        run([pnnx, "model.onnx", f"inputshape=[{shape}]", "fp16=0"], cwd=folder)

    return once("ncnn-model", (source, pnnx), convert)


def in_ncnn(name: str, cpu: str) -> Runs:
    ncnn = unpacked("ncnn", "--python-version=3.14", "--platform=manylinux_2_39_riscv64", NCNN)
    qemu = emulator(cpu, PYTHONPATH=f"{MODULE_PATH['PYTHONPATH']}:{ncnn}", OMP_NUM_THREADS="1")
    python, folder = toolchain.get().sysroot / "usr/bin/python3.14", converted(name)

    def measure() -> list[tuple[str, Count]]:
        say(f"Counting {name} in ncnn, {cpu}")
        worker: Command = ["-m", "benchmarks.ncnn_worker", model_files(name), folder]
        counted = count(qemu, python, *worker)
        if cpu != "no V" and any(one.weighted == one.instructions for _, one in counted):
            raise Failure("ncnn used no vectors, so its count is too high")
        return counted

    return kept_runs((qemu, folder, digests("ncnn_worker.py")), measure)
