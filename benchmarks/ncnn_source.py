"""Build ncnn for riscv64 from its source archive, since its wheel lacks the float16 code."""

import re
import subprocess
import sys
from os import environ
from pathlib import Path

from paddle_feedstock.fetching import tools
from paddle_feedstock.rehearsal import toolchain
from paddle_feedstock.rehearsal.recipe_run import REPLAY
from paddle_feedstock.toolbox.messages import Failure, say
from paddle_feedstock.toolbox.processes import run
from paddle_feedstock.toolbox.storage import once, scratch_folder, sha256

from .environments import HERE

VERSION = "1.0.20261020"
# Those of the models, and those that ncnn makes for itself. The rest only slow the build.
LAYERS = """
    BinaryOp Cast Clip Concat Convolution ConvolutionDepthWise Crop Deconvolution ExpandDims Flatten
    GELU Gemm HardSigmoid HardSwish InnerProduct Input Interp LayerNorm MatMul MultiHeadAttention
    Packing Padding Permute Pooling ReLU Reshape Sigmoid Softmax Split Squeeze Swish
"""
TURNED_OFF = """
    RUNTIME_CPU XTHEADVECTOR OPENMP INT8 WEIGHT_QUANT BF16 PIXEL C_API
    BUILD_BENCHMARK BUILD_EXAMPLES BUILD_TOOLS
"""


def unpack_source(scratch: Path) -> Path:
    """The archive takes its version from the day's date, so pip unpacks it and then refuses it."""
    options = ["--no-clean", "--no-deps", "--no-build-isolation", "--no-binary=ncnn"]
    done = subprocess.run(
        [sys.executable, "-m", "pip", "download", *options, f"ncnn=={VERSION}"],
        cwd=scratch,
        env={**environ, "TMPDIR": str(scratch)},
        capture_output=True,
        text=True,
    )
    for record in scratch.glob("pip-download-*/ncnn*/PKG-INFO"):
        if f"\nVersion: {VERSION}\n" in record.read_text():
            return record.parent
    raise Failure(f"pip did not fetch the source of ncnn {VERSION}:\n{done.stderr[-2000:]}")


def library() -> Path:
    cross, cmake = toolchain.get(), tools.environment("cmake", ["cmake>=3.25"]) / "bin/cmake"

    def install(prefix: Path) -> None:
        say("Building ncnn for riscv64, once")
        with scratch_folder() as scratch:
            source, build = unpack_source(scratch), scratch / "build"
            listing = (source / "src/CMakeLists.txt").read_text()
            unused = set(re.findall(r"(?m)^ncnn_add_layer\((\w+)", listing)) - set(LAYERS.split())
            settings = {
                **{"CMAKE_SYSTEM_NAME": "Linux", "CMAKE_SYSTEM_PROCESSOR": "riscv64"},
                "CMAKE_C_COMPILER": ";".join(map(str, cross.command("gcc"))),
                "CMAKE_CXX_COMPILER": ";".join(map(str, cross.command("g++"))),
                **{"CMAKE_BUILD_TYPE": "Release", "CMAKE_INSTALL_PREFIX": prefix},
                **{f"NCNN_{name}": "OFF" for name in TURNED_OFF.split()},
                **{f"WITH_LAYER_{name.lower()}": "OFF" for name in unused},
            }
            run([cmake, "-S", source, "-B", build, *(f"-D{k}={v}" for k, v in settings.items())])
            run([cmake, "--build", build, "--target", "install", "--parallel", "2"])

    return once("ncnn-from-source", (cross.root, VERSION, LAYERS, TURNED_OFF), install)


def program() -> Path:
    prefix, source = library(), HERE / "programs/ncnn.cc"

    def compile_into(folder: Path) -> None:
        includes = [f"-I{prefix}/include/ncnn", f"-I{REPLAY}"]
        inputs = [source, *prefix.glob("lib*/libncnn.a")]
        run([*toolchain.get().command("g++"), "-O2", *includes, *inputs, "-o", folder / "ncnn"])

    return once("ncnn-program", (prefix, sha256(source)), compile_into) / "ncnn"
