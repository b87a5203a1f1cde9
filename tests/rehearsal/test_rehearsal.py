import pytest

from paddle_feedstock import RECIPE, channel
from paddle_feedstock.rehearsal import CHECKS, execution, headers, kernels
from paddle_feedstock.rehearsal.toolchain import CPUS
from paddle_feedstock.system import Failure, on_all_cores
from support import assert_fails, assert_succeeds, feedstock, output_of, run


def test_the_rehearsal_proves_every_check(rehearsal):
    _, result = rehearsal
    assert_succeeds(result, "A rehearsal, not a build of Paddle", "QR and SVD on riscv64")
    table = [line.strip() for line in result.stdout.partition("not a build")[2].splitlines()]
    proved = [line for line in table if line.startswith("proved")]
    assert len(proved) == sum(len(checks) + 1 for checks in CHECKS.values())
    uncovered = " ".join(line for line in table if line.startswith("not covered"))
    assert all(name in uncovered for name in ("conda-forge's", "cross-python", "Python 3.14"))


def test_the_stand_in_cannot_be_taken_for_paddle(rehearsal, built, tmp_path):
    output, _ = rehearsal
    assert [path.name for path in output.iterdir()] == [".paddle-feedstock"]
    for build in built.values():
        (package,) = build.plan.work.glob("linux-*/*.conda")
        assert "-rehearsal_vector_" in package.name
        with pytest.raises(Failure, match="not Paddle"):
            channel.publish(package, tmp_path)
        assert_succeeds(feedstock("audit", package), "audit: passed")


def test_the_package_tests_catch_a_wrong_blas_and_name_a_cure_that_works(riscv, toolchain):
    python = riscv.plan.work / "installed/bin/python"
    program = [python, RECIPE / "tests/test_blas.py"]
    wide = [toolchain.qemu, "-L", toolchain.sysroot, "-cpu", CPUS[execution.WIDE_CPU]]
    ((name, value),) = execution.WIDE_CPU_CURE.items()
    assert_fails(run(*wide, "-U", name, *program), "BLAS is wrong in", f"{name}={value}")
    assert_succeeds(run(*wide, *program, env={name: value}), "This BLAS is right")


def test_a_wrong_kernel_fails_the_accuracy_check(monkeypatch):
    row = {"cpu": "VLEN 128", "kernel": "exp", "dtype": "float32", "from_wheel": 0, "trusted": 1}
    monkeypatch.setattr(kernels, "measure_errors", lambda *_: [{**row, "error": float("nan")}])
    with pytest.raises(Failure, match="exp float32, VLEN 128"):
        kernels.check_accuracy(None, None)


@pytest.mark.parametrize(("number", "fault"), [("0009", "float16"), ("0010", "axpy")])
def test_without_their_patches_the_x86_templates_are_wrong(built, attempt, tmp_path, number, fault):
    attempt.revert(number)
    native = built["linux_64"]
    flags = [f"-I{attempt.source}", *native.custom_op_flags, "-DPADDLE_USE_REFERENCE_CBLAS"]
    program = execution.build_program(native, "portability", flags, tmp_path / "portability")
    assert_fails(run(program), f"{fault} is wrong")


def test_without_0006_gcc_15_rejects_a_base_header(attempt):
    attempt.revert("0006")
    flags = [f"-I{attempt.source}", *attempt.built.custom_op_flags, "-fsyntax-only", "-xc++"]
    with pytest.raises(Failure, match=r"uint\d+_t"):
        attempt.built.compile(*flags, attempt.source / "paddle/utils/small_vector.h")


@pytest.mark.heavy
def test_a_custom_op_needs_no_symbol_of_the_vector_kernels(riscv, toolchain, tmp_path):
    flags = [*riscv.custom_op_flags, "-DPADDLE_USE_REFERENCE_CBLAS", "-c"]
    riscv.compile(*flags, RECIPE / "paddle_recipe/probe.cc", "-o", tmp_path / "op.o")
    needed = output_of(
        *toolchain.command("nm"), "--demangle", "--undefined-only", tmp_path / "op.o"
    )
    assert "phi::DenseTensor" in needed
    assert "rvv" not in needed and "Sleef" not in needed


@pytest.mark.heavy
def test_each_header_left_out_fails_on_x86_too(built, toolchain):
    native = built["linux_64"]

    def compiles(header):
        options = [
            *native.flags,
            *headers.third_parties(toolchain),
            "-fsyntax-only",
            "-Wfatal-errors",
        ]
        return run(native.compiler, *options, "-xc++", header, cwd=native.source).returncode == 0

    left_out = headers.matching(headers.every_header(native), "excluded")
    results = on_all_cores(compiles, left_out)
    assert left_out
    assert [header for header, passed in zip(left_out, results, strict=True) if passed] == []
