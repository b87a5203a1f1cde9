"""Try what the package's tests need besides Paddle. This runs before Paddle is compiled.

Each trial has a process of its own, so that a crash of the emulator or of a library is named too.
"""

import importlib
import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
from pathlib import Path

# Each requirement, and the modules of it that hold compiled code or load the rest.
MODULES = {
    "httpx": ["httpx", "ssl"],
    "networkx": ["networkx"],
    "numpy": ["numpy.linalg", "numpy.random"],
    "opt_einsum": ["opt_einsum"],
    "pillow": ["PIL.Image"],
    "protobuf": ["google.protobuf.descriptor_pb2"],
    "pytest": ["pytest"],
    "safetensors": ["safetensors"],
    "setuptools": ["setuptools"],
    "threadpoolctl": ["threadpoolctl"],
    "typing_extensions": ["typing_extensions"],
}
OPTIONAL = {"safetensors"}
PATIENCE_SECONDS = 900


def imports():
    for package, modules in MODULES.items():
        if package not in OPTIONAL or any(Path(sys.prefix).glob(f"conda-meta/{package}-*")):
            for module in modules:
                importlib.import_module(module)


def blas():
    runpy.run_path(str(Path(__file__).with_name("test_blas.py")), run_name="__main__")


def sum_of_product(size):
    import numpy as np

    ones = np.ones((size, size))
    return (ones @ ones).sum()


def fork():
    """DataLoader forks its workers from a process whose BLAS has started its threads."""
    expected = sum_of_product(128)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(sum_of_product, [128, 128]) == [expected] * 2, "a child's product is wrong"


TRIALS = {trial.__name__: trial for trial in (imports, blas, fork)}


def failure_of(name):
    command = [sys.executable, "-I", __file__, name]
    try:
        result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        return f"no end after {PATIENCE_SECONDS} seconds"
    if result.returncode < 0:
        return f"ended by {signal.Signals(-result.returncode).name}"
    if result.returncode:
        return result.stderr.strip().rpartition("\n")[2] or f"exit status {result.returncode}"
    return None


def main():
    # On vectors wider than 256 bits the package makes this choice itself, but it is not here yet.
    if os.uname().machine == "riscv64" and failure_of("blas"):
        os.environ.setdefault("OPENBLAS_CORETYPE", "riscv64_generic")
    failures = {name: failure for name in TRIALS if (failure := failure_of(name))}
    for name, failure in failures.items():
        print(f"early test: error: {name}: {failure}")
    if not failures:
        print(f"early test: passed: {', '.join(TRIALS)}")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(TRIALS[sys.argv[1]]() if sys.argv[1:] else main())
