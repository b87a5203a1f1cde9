import pytest

from paddle_feedstock.rehearsal.toolchain import write_launcher
from support import assert_fails, assert_succeeds, replace_in

PLANTED_FLAGS = """
target_compile_options(eager_generator PRIVATE -mavx2 -march=rv64gcv -mabi=lp64)
target_compile_definitions(phi_core PRIVATE PADDLE_WITH_AVX PADDLE_WITH_GLOO)
target_link_libraries(phi_core -lopenblas)
"""


def test_every_fault_in_the_commands_is_named_at_once(attempt):
    attempt.append("paddle/CMakeLists.txt", PLANTED_FLAGS)
    assert_fails(
        attempt.run("gate"),
        "x86 argument -mavx2 reached a linux-riscv64 command",
        "first in paddle/stand_in/generator.cc",
        "x86 argument -DPADDLE_WITH_AVX",
        "conflicting -march=rv64gcv and -march=rv64imafdc",
        "conflicting -mabi=lp64 and -mabi=lp64d",
        "PADDLE_WITH_GLOO is defined, but phi_core does not link libgloo",
        "the BLAS provider is -lopenblas",
    )


def test_the_switch_turns_errors_into_warnings(attempt):
    attempt.append("paddle/CMakeLists.txt", PLANTED_FLAGS)
    result = attempt.run("gate", PADDLE_GATE="warn")
    assert_succeeds(result, "gate: warning: x86 argument -mavx2")
    assert "gate: error" not in result.stdout


def test_paths_that_look_like_flags_pass(attempt):
    lookalikes = "target_include_directories(phi_core PRIVATE /a/-m64 /b/-march=rv32i /c/x-mavx)"
    attempt.append("paddle/CMakeLists.txt", lookalikes)
    assert_succeeds(attempt.run("gate"), "gate: configuration: passed")


def test_what_would_fail_at_packaging_is_named(attempt, tmp_path):
    attempt.append("python/requirements.txt", "astor>=0.8")
    (attempt.source / "third_party/zlib/LICENSE").unlink()
    replace_in(attempt.recipe / "paddle_recipe/gate.py", '"patchelf"', '"patchelf-absent"')
    # The build machine's own Python and compiler, as when cross-python fails to take effect.
    python = attempt.built.compiler.with_name("python")
    write_launcher(
        tmp_path / "python", "env", "CC=gcc", "CFLAGS=", "CXXFLAGS=", "LDFLAGS=", "CXX=g++", python
    )
    assert_fails(
        attempt.run("gate", PYTHON=tmp_path / "python"),
        "Python requirement astor is missing",
        "licence file third_party/zlib/LICENSE is missing",
        "tool patchelf-absent is missing",
        "a trial wheel has the wrong tag",
        "a trial wheel has the wrong machine",
    )


def test_a_target_program_that_cannot_run_is_named(attempt, tmp_path):
    result = attempt.run("gate", QEMU_LD_PREFIX=tmp_path)
    assert_fails(result, "a target program cannot be run", "QEMU_LD_PREFIX")


@pytest.mark.heavy
def test_a_template_that_fails_for_one_dtype_names_the_way_out(attempt):
    # A syntax check, or an instantiation for float alone, would pass this.
    hook = "if (rvv::RunOnMaps(rvv::kExp"
    fault = "static_assert(!std::is_same_v<T, int64_t>); "
    replace_in(attempt.source / "paddle/phi/kernels/funcs/activation_functor.h", hook, fault + hook)
    assert_fails(attempt.run("headers"), "patched code does not compile (probe.cc)", "--scalar")


def test_faults_in_the_vector_code_name_the_way_out(attempt):
    (attempt.recipe / "paddle_recipe/probe.h").write_text("#error a patched header\n")
    replace_in(attempt.recipe / "rvv/kernels_rvv.cc", "Sleef_logfx_u10rvvm2", "Sleef_absent")
    declaration = '#include <sleef.h>\nextern "C" vfloat32m2_t Sleef_absent(vfloat32m2_t);'
    replace_in(attempt.recipe / "rvv/kernels_rvv.cc", "#include <sleef.h>", declaration)
    assert_fails(
        attempt.run("headers"),
        "patched code does not compile (probe.cc)",
        "SLEEF lacks Sleef_absent. Build with --scalar",
    )
