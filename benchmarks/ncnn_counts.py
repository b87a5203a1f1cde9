"""Count a model's runs in ncnn, on one thread, and compare ours with them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from paddle_feedstock.commands.measurement import Result
from paddle_feedstock.fetching.rapidocr import unpacked
from paddle_feedstock.rehearsal import toolchain
from paddle_feedstock.toolbox.messages import Failure, say
from paddle_feedstock.toolbox.processes import Command, run
from paddle_feedstock.toolbox.storage import once, scratch_folder

from . import OCR_NAMES, RIVALLED_NAMES, V6_NAMES, environments, ncnn_source
from .emulators import ARM_CPU, arm_environment, emulator
from .engine_counts import SHAPES, Runs, in_our_engine, kept_runs, model_files
from .environments import MODULE_PATH, digests
from .instructions import Count, count

NCNN, PNNX = f"ncnn=={ncnn_source.VERSION}", "pnnx==20261020"
WHEELS = {
    "riscv64": ("--python-version=3.14", "--platform=manylinux_2_39_riscv64"),
    "aarch64": ("--python-version=3.13", "--platform=manylinux_2_28_aarch64"),
}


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


def in_wheel(name: str, cpu: str, precision: str) -> Runs:
    if cpu == ARM_CPU:
        python, wheel = arm_environment() / "bin/python", WHEELS["aarch64"]
    else:
        python, wheel = toolchain.get().sysroot / "usr/bin/python3.14", WHEELS["riscv64"]
    path = f"{MODULE_PATH['PYTHONPATH']}:{unpacked('ncnn', *wheel, NCNN)}"
    qemu, folder = emulator(cpu, PYTHONPATH=path, OMP_NUM_THREADS="1"), converted(name)

    def measure() -> list[tuple[str, Count]]:
        say(f"Counting {name} in ncnn's wheel, {cpu}, {precision}")
        worker: Command = ["-m", "benchmarks.ncnn_worker", model_files(name), folder, precision]
        counted = count(qemu, python, *worker)
        if cpu.startswith("VLEN") and any(one.weighted == one.instructions for _, one in counted):
            raise Failure("ncnn used no vectors, so its count is too high")
        return counted

    return kept_runs(cpu, (qemu, folder, precision, digests("ncnn_worker.py")), measure)


def in_source_build(name: str, cpu: str, precision: str) -> Runs:
    model, folder, program = model_files(name), converted(name), ncnn_source.program()

    def measure() -> list[tuple[str, Count]]:
        say(f"Counting {name} in ncnn from source, {cpu}, {precision}")
        compare = partial(environments.run_module, environments.rivals(), "comparison")
        with scratch_folder() as scratch:
            files, sizes = (scratch / "input", scratch / "output"), map(str, SHAPES[name][1:])
            compare("input", model, files[0])
            counted = count(emulator(cpu), program, folder, precision, *files, *sizes)
            compare("output", model, files[1], precision)
        return counted

    return kept_runs(cpu, (emulator(cpu), program, folder, precision), measure)


def compare(name: str, theirs: Runs, ours: Runs, **others: float) -> Result:
    extra = {
        "share": ours.second.weighted / theirs.second.weighted,
        "share in the first run": ours.first.weighted / theirs.first.weighted,
        "share, unweighted": ours.second.instructions / theirs.second.instructions,
    }
    return Result(name, theirs.second.weighted, ours.second.weighted, extra | others)


def in_float32(model: str, cpu: str, name: str) -> Result:
    return compare(name, in_wheel(model, cpu, "float32"), in_our_engine(model, cpu))


def in_float16(model: str, cpu: str, name: str) -> Result:
    """The rival is ncnn at its best: some of its float16 layers take more than the float32 ones."""
    counter = in_wheel if cpu == ARM_CPU else in_source_build
    half = counter(model, cpu, "float16")
    singles = counter(model, cpu, "float32"), in_wheel(model, cpu, "float32")
    best = min(half, *singles, key=lambda runs: runs.second.weighted)
    ours = in_our_engine(model, cpu, "float16")
    return compare(name, best, ours, **{"ncnn in float16": half.second.weighted})


def cases(cpu: str) -> dict[str, Callable[[str], Result]]:
    return {
        f"{model}{label} against ncnn": partial(case, model, cpu)
        for label, case in (("", in_float32), (" in float16", in_float16))
        for model in (*RIVALLED_NAMES, *V6_NAMES)
    }
