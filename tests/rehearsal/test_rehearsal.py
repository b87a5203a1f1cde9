import pytest

from paddle_feedstock import RECIPE
from paddle_feedstock.building import channel
from paddle_feedstock.rehearsal import CHECKS, execution, headers, reading
from paddle_feedstock.toolbox.messages import Failure
from paddle_feedstock.toolbox.processes import on_all_cores
from paddle_recipe import elf
from support import assert_fails, assert_succeeds, feedstock, output_of, run

# OpenBLAS 0.3.29 had this fault: with a beta of 0, GEMV still multiplied what the output held.
WRONG_GEMV = """
extern "C" void cblas_sgemv(int, int transpose, int n, int, float alpha, const float* a, int,
                            const float* x, int, float beta, float* y, int) {
  for (int i = 0; i < n; ++i) {
    y[i] *= beta;
    for (int k = 0; k < n; ++k) y[i] += alpha * a[transpose == 112 ? k * n + i : i * n + k] * x[k];
  }
}
"""


def test_the_rehearsal_passes_every_check(rehearsal):
    _, result = rehearsal
    assert_succeeds(result, "A rehearsal, not a build of Paddle", "QR and SVD on riscv64")
    for step in ("QR and SVD on aarch64", "early test: passed", "the vector loops ran"):
        assert step in result.stdout
    assert "gate: warning" not in result.stdout and "audit: warning: no" not in result.stdout
    table = [line.strip() for line in result.stdout.partition("not a build")[2].splitlines()]
    passed = [line for line in table if line.startswith("passed")]
    assert len(passed) == sum(len(checks) + 1 for checks in CHECKS.values())
    uncovered = " ".join(line for line in table if line.startswith("not covered"))
    assert all(name in uncovered for name in ("conda-forge's", "cross-python", "Python 3.14"))


def test_it_ends_with_the_page_as_read_on_riscv64(rehearsal):
    before, _, lines = rehearsal[1].stdout.partition("read on riscv64:")
    assert lines.split() == list(reading.LINES)
    assert "Only Paddle's binary was stood in for" in before


def test_a_page_that_riscv64_reads_otherwise_fails_it(monkeypatch, tmp_path):
    monkeypatch.setattr(reading, "read_on_x86_64", lambda *_: list(reading.LINES))
    monkeypatch.setattr(reading, "read_on_riscv64", lambda *_: {"vlen": 256, "lines": ["Padde"]})
    with pytest.raises(Failure, match=r"VLEN 256: got .*Padde"):
        reading.require_same_text(tmp_path / "page.png", tmp_path)


def test_the_stand_in_cannot_be_taken_for_paddle(rehearsal, built, tmp_path):
    output, _ = rehearsal
    assert [path.name for path in output.iterdir()] == [".paddle-feedstock"]
    for build in built.values():
        (package,) = build.plan.work.glob("linux-*/*.conda")
        assert "-rehearsal_" in package.name
        with pytest.raises(Failure, match="not Paddle"):
            channel.publish(package, tmp_path)
        assert_succeeds(feedstock("audit", package), "audit: passed")


def test_the_stand_in_openblas_has_the_version_that_the_library_reports(riscv):
    (record,) = riscv.plan.work.glob("installed/conda-meta/libopenblas-*.json")
    library = (riscv.plan.work / "installed/lib/libopenblas.so.0").read_bytes()
    assert f"OpenBLAS {record.name.split('-')[1]} ".encode() in library


def test_the_package_tests_catch_a_wrong_blas(built, tmp_path):
    native = built["linux_64"]
    installed = native.plan.work / "installed"
    (tmp_path / "gemv.cc").write_text(WRONG_GEMV)
    (tmp_path / "lib").mkdir()
    links = ["-Wl,--no-as-needed", installed / "lib/libcblas.so.3", f"-Wl,-rpath,{installed}/lib"]
    wrong = tmp_path / "lib/libcblas.so.3"
    native.compile(tmp_path / "gemv.cc", "-shared", "-fPIC", *links, "-o", wrong)
    # The test opens the libcblas below sys.prefix.
    program = (
        "import runpy, sys; sys.prefix = sys.argv[2]; runpy.run_path(sys.argv[1], None, '__main__')"
    )
    command = [installed / "bin/python", "-c", program, RECIPE / "tests/test_blas.py"]
    assert_succeeds(run(*command, installed), "This BLAS is right")
    assert_fails(run(*command, tmp_path), "BLAS is wrong in sgemv.", "OPENBLAS_CORETYPE")


def test_libphi_keeps_its_dependency_only_with_its_patch(built, attempt):
    for build in built.values():
        (library,) = build.plan.work.glob("installed/lib/python3.??/*/paddle/libs/libphi.so")
        assert "libphi_core.so" in elf.read(library).needed
    (attempt.source / "cmake/conda/libphi.cmake").write_text("")
    assert_succeeds(attempt.run("configure"))
    link = [*attempt.project.targets["phi"].link_arguments, "-shared", "-o", attempt.source / "phi"]
    folder = attempt.built.source / "build/paddle"
    output_of(attempt.built.compiler, "CMakeFiles/phi.dir/empty.cc.o", *link, cwd=folder)
    assert "libphi_core.so" not in elf.read(attempt.source / "phi").needed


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
