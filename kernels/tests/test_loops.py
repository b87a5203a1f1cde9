"""The loops alone, without Paddle."""

import re

import pytest

from machines import output_of

CPUS = ["AVX2", "NEON", "no V", "VLEN 128", "VLEN 256", "VLEN 512", "VLEN 1024"]


@pytest.mark.heavy
def test_loops_stay_inside_their_arrays(build):
    assert output_of(build("test_loops", sanitizer="address"), 1000).split() == ["done"]


@pytest.mark.parametrize("cpu", CPUS)
def test_loops_on_random_shapes(command, cpu):
    assert output_of(*command("test_loops", cpu), 60).split() == ["done"]


@pytest.mark.parametrize(
    ("machine", "target", "table"),
    [
        ("riscv64", "vector_loops", "kVectorLoops"),
        ("riscv64", "float16_loops", "kFloat16Loops"),
        ("aarch64", "float16_loops", "kFloat16Loops"),
        ("x86_64", "vector_loops", "kVectorLoops"),
        ("x86_64", "avx512_loops", "kAvx512Loops"),
    ],
)
def test_vector_code_shares_nothing_with_baseline_code(build, machine, target, table):
    """A shared inline function, or an initializer, would run on a CPU without vectors."""
    (vector_code,) = build("test_choice", machine).parent.glob(f"*/{target}.dir/**/*.o")
    public = output_of("nm", "-gC", "--defined-only", vector_code)
    assert re.findall(r"\S+$", public, re.MULTILINE) == [f"paddle_kernels::{table}"]
    assert "init_array" not in output_of("readelf", "-SW", vector_code)
