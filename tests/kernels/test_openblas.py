"""riscv64's own Python, numpy and OpenBLAS run under qemu, with the hook of paddle_kernels."""

import shutil

import pytest

from kernels_project import PROJECT
from paddle_feedstock.rehearsal import toolchain
from support import output_of

PROGRAM = """
import os, site, sys
site.addsitedir(sys.argv[1])
import numpy as np
a = np.arange(37 * 37, dtype="float32").reshape(37, 37) % 7
print(np.array_equal(a @ (a + 1), np.einsum("ik,kj", a, a + 1)), os.getenv("OPENBLAS_CORETYPE"))
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    package = shutil.copytree(PROJECT / "paddle_kernels", folder / "paddle_kernels")
    shutil.copy(PROJECT / "paddle_kernels.pth", folder)
    probe = [PROJECT / "src/fixes/vector_bits.cc", "-o", package / "libpaddle_vector_bits.so"]
    output_of(*toolchain.get().command("g++"), "-shared", "-fPIC", *probe)
    return folder


@pytest.mark.parametrize(
    ("bits", "variables", "outcome"),
    [
        (512, {}, "True riscv64_generic"),
        pytest.param(512, {"PADDLE_FIXES": "0"}, "False None", marks=pytest.mark.heavy),
        pytest.param(256, {}, "True None", marks=pytest.mark.heavy),
        pytest.param(1024, {}, "True riscv64_generic", marks=pytest.mark.heavy),
        pytest.param(0, {}, "True None", marks=pytest.mark.heavy),
        pytest.param(
            *(512, {"OPENBLAS_CORETYPE": "riscv64_zvl128b"}, "True riscv64_zvl128b"),
            marks=pytest.mark.heavy,
        ),
    ],
)
def test_products_are_right_at_any_width(site, bits, variables, outcome):
    riscv = toolchain.get()
    cpu = f"rv64,{toolchain.VECTORS},vlen={bits}" if bits else "no V"
    python = [*riscv.emulator(cpu, **variables), riscv.sysroot / "usr/bin/python3"]
    assert output_of(*python, "-c", PROGRAM, site).strip() == outcome
