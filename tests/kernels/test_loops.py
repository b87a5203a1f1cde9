"""The loops alone, without Paddle."""

import re
from pathlib import Path

import pytest

from paddle_feedstock.fetching import tools
from paddle_feedstock.rehearsal import toolchain
from paddle_recipe import kernels, platforms
from support import output_of

PROGRAM = kernels.PROJECT / "tests/programs/loops.cc"


@pytest.fixture(scope="module")
def compilers():
    return tools.environment("kernel-tests", ["gxx_linux-64=14", "libhwy>=1.4"])


def build(compiler, platform, highway, folder, flags=()):
    objects = kernels.compile_loops(compiler, platform, highway, folder, flags)
    program = folder / "loops"
    output_of(
        *compiler, "-std=c++17", *flags, "-I", kernels.SOURCES, PROGRAM, *objects, "-o", program
    )
    return program


def test_loops_stay_inside_their_arrays(compilers, tmp_path):
    compiler = [compilers / "bin/x86_64-conda-linux-gnu-g++", f"-Wl,-rpath,{compilers}/lib"]
    flags = ["-O1", "-fsanitize=address"]
    program = build(compiler, platforms.X86_64, compilers / "include", tmp_path, flags)
    assert output_of(program, "300").split() == ["done"]


@pytest.fixture(scope="module")
def for_riscv64(compilers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("riscv64")
    compiler = toolchain.get().command("g++")
    return build(compiler, platforms.RISCV64, compilers / "include", folder, ["-O2"])


@pytest.mark.parametrize("cpu", ["VLEN 128", "VLEN 256", "VLEN 512"])
def test_loops_on_random_shapes_with_rvv(for_riscv64, cpu):
    assert output_of(*toolchain.get().emulator(cpu), for_riscv64, "60").split() == ["done"]


def test_vector_code_shares_nothing_with_baseline_code(for_riscv64):
    """A shared inline function, or an initializer, would run on a CPU without vectors."""
    vector_code = for_riscv64.with_name("table.o")
    public = output_of(*toolchain.get().command("nm"), "-gC", "--defined-only", vector_code)
    assert re.findall(r"\S+$", public, re.MULTILINE) == ["paddle_kernels::kLoops"]
    assert "init_array" not in output_of(*toolchain.get().command("readelf"), "-SW", vector_code)
