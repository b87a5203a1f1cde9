import json
import shutil

import pytest

from paddle_feedstock.rehearsal.toolchain import write_launcher
from support import assert_fails, assert_succeeds, output_of, replace_in, run

PLANTED_FLAGS = """
target_compile_options(eager_generator PRIVATE -mavx2 -march=rv64gcv -mabi=lp64)
target_compile_definitions(phi_core PRIVATE PADDLE_WITH_AVX PADDLE_WITH_GLOO)
target_link_libraries(phi_core -lopenblas)
target_include_directories(phi_core PRIVATE /a/-m64 /b/-march=rv32i /c/x-mavx)
"""
FIRST_PROBED = "paddle/common/enforce.h"
FRAME_CODE = "paddle/fluid/pybind/sot/eval_frame.c"


@pytest.mark.parametrize("switch", ["stop", "warn"])
def test_every_fault_in_the_commands_is_named_at_once(attempt, tmp_path, switch):
    attempt.append("paddle/CMakeLists.txt", PLANTED_FLAGS)
    result = attempt.run("gate", PADDLE_GATE=switch, QEMU_LD_PREFIX=tmp_path)
    level, status = ("error", 1) if switch == "stop" else ("warning", 0)
    faults = [
        "x86 argument -mavx2 reached a linux-riscv64 command, first in paddle/stand_in/generator",
        "x86 argument -DPADDLE_WITH_AVX",
        "conflicting -march=rv64gcv and -march=rv64imafdc",
        "conflicting -mabi=lp64 and -mabi=lp64d",
        "PADDLE_WITH_GLOO is defined, but phi_core does not link libgloo",
        "the BLAS provider is -lopenblas",
        "a target program cannot be run",
    ]
    assert_fails(result, *(f"gate: {level}: {fault}" for fault in faults), status=status)
    # The paths that only look like flags add nothing.
    assert f"gate: configuration: {level}s: {len(faults)}\n" in result.stdout


def test_what_would_fail_after_the_compile_is_named(attempt, tmp_path):
    attempt.append("python/requirements.txt", "astor>=0.8")
    (attempt.source / "third_party/zlib/LICENSE").unlink()
    # The build machine's own Python and compiler, as when cross-python fails to take effect.
    python = attempt.built.compiler.with_name("python")
    write_launcher(
        tmp_path / "python", "env", "CC=gcc", "CFLAGS=", "CXXFLAGS=", "LDFLAGS=", "CXX=g++", python
    )
    assert_fails(
        attempt.run("gate", PYTHON=tmp_path / "python"),
        "Python requirement astor is missing",
        "licence file third_party/zlib/LICENSE is missing",
        "a trial wheel has the wrong tag",
        "a trial wheel has the wrong machine",
    )


def test_a_missing_tool_is_named(attempt, tmp_path):
    check = "from paddle_recipe import gate_trials; print(*gate_trials.check_tools(), sep='\\n')"
    tools = attempt.built.compiler.parent
    for name in ("git", "make", "patch", "sed"):
        (tmp_path / name).symlink_to(tools / name)
    python = [tools / "python", "-B", "-c", check]
    missing = output_of(*python, env={"PATH": tmp_path, "PYTHONPATH": attempt.recipe})
    assert [line.split()[1] for line in missing.splitlines()] == ["nm", "patchelf"]


def test_a_newer_sleef_would_fail_the_audit_and_lack_a_function(attempt, built, tmp_path):
    prefix = tmp_path / "prefix"
    (prefix / "lib").mkdir(parents=True)
    (prefix / "include").symlink_to(built["linux_riscv64 --sleef"].prefix / "include")
    for name in ("libcblas.so", "liblapack.so.3"):
        (prefix / "lib" / name).symlink_to(attempt.built.prefix / "lib" / name)
    (tmp_path / "sleef.cc").write_text('extern "C" float Sleef_sinf1_u35(float x) { return x; }')
    library = ["-shared", "-fPIC", "-Wl,-soname,libsleef.so.4", "-o", prefix / "lib/libsleef.so"]
    attempt.built.compile(tmp_path / "sleef.cc", *library)
    assert_succeeds(
        attempt.run("headers", PREFIX=prefix, PADDLE_GATE="warn", PADDLE_SLEEF="ON"),
        "the package would need libsleef.so.4, which the audit rejects",
        "SLEEF lacks Sleef_cosd1_u10, Sleef_cosf1_u35, Sleef_powd1_u10, Sleef_powf1_u10, "
        "Sleef_sind1_u10. To leave SLEEF out, drop --sleef",
    )


def include_first(attempt, name, header):
    file = attempt.source / name
    file.write_text(f'#include "{header}"\n{file.read_text()}')


def test_only_a_header_that_is_generated_later_is_excused(attempt):
    include_first(attempt, FIRST_PROBED, "paddle/phi/core/framework/framework.pb.h")
    include_first(attempt, FRAME_CODE, "cblass.h")
    assert_fails(
        attempt.run("headers"),
        "warning: probe.cc is unchecked, since paddle/phi/core/framework/framework.pb.h is",
        "error: eval_frame.c does not compile",
        "cblass.h: No such file",
    )


@pytest.mark.parametrize(
    ("flag", "error"),
    [(" -fpermissive", "incompatible"), (" -std=gnu17", "too many arguments to function")],
)
@pytest.mark.heavy
def test_the_c_files_need_their_flags_and_are_compiled_early(attempt, flag, error):
    attempt.edit_build_script(flag, "")
    # This saves the time that the probe would take.
    include_first(attempt, FIRST_PROBED, "later.pb.h")
    assert_fails(attempt.run("headers"), "error: eval_frame.c does not compile", error)


@pytest.mark.heavy
def test_a_template_that_fails_for_one_dtype_is_caught(attempt, built):
    # A syntax check, or an instantiation for float alone, would pass this.
    header = attempt.source / "paddle/phi/kernels/funcs/elementwise_functor.h"
    call = "return Sleef_powd1_u10(a, b);"
    replace_in(header, call, f"static_assert(!std::is_same_v<T, double>); {call}")
    result = attempt.run("headers", PADDLE_SLEEF="ON", PREFIX=built["linux_riscv64 --sleef"].prefix)
    assert_fails(result, "probe.cc does not compile", "static assertion failed")


def test_a_kernel_signature_that_differs_stops_the_build_before_the_compile(attempt):
    include_first(attempt, "paddle/phi/backends/cpu/cpu_info.h", "later.pb.h")
    header = attempt.source / "paddle/phi/kernels/softmax_kernel.h"
    replace_in(header, "int axis,", "int axis, bool in_log_space,")
    result = attempt.run("kernels")
    assert_fails(result, "gate: error: the kernel library does not compile", "--scalar")
    assert "==> compile" not in result.stdout


def test_a_symbol_that_the_hosts_python_does_not_export_stops_the_build(attempt):
    include_first(attempt, FIRST_PROBED, "later.pb.h")
    # Python's headers declare the first, and hide it. The second could be in any file of Paddle's.
    attempt.append(
        FRAME_CODE,
        "void _PyGC_InitState(void), PyPaddleHelper(void);\n"
        "void Collect(void) { _PyGC_InitState(); PyPaddleHelper(); PyErr_Clear(); }",
    )
    assert_fails(
        attempt.run("headers"), "gate: error: the host's Python does not export _PyGC_InitState, so"
    )


def run_gate(attempt, phase, **env):
    """Run one phase by itself, on the replies that CMake gave the rehearsal."""
    script = 'PYTHONPATH="$RECIPE_DIR:$PYTHONPATH" "$PYTHON" -B -m paddle_recipe.gate "$0"'
    return run(*attempt.in_build_environment("bash", "-c", script, phase, **env))


@pytest.fixture
def replies(attempt):
    shutil.copytree(attempt.built.source / "build/.cmake", attempt.source / "build/.cmake")
    return attempt.source / "build/.cmake/api/v1/reply"


def without(value, unwanted):
    """The JSON value with no key, and no entry in a list, of those names."""
    if isinstance(value, dict):
        return {key: without(part, unwanted) for key, part in value.items() if key not in unwanted}
    if isinstance(value, list):
        kept = (v for v in value if not (isinstance(v, dict) and v.get("name") in unwanted))
        return [without(part, unwanted) for part in kept]
    return value


@pytest.mark.parametrize(
    ("unwanted", "phase", "checks"),
    [
        ({"phi_core"}, "configuration", ["BLAS", "sonames"]),
        ({"phi_core", "paddle"}, "headers", ["patched code", "Python's internals"]),
        ({"link", "CMAKE_EXE_LINKER_FLAGS"}, "configuration", ["BLAS", "target programs"]),
        ({"compileGroups"}, "configuration", ["settings", "architecture", "features"]),
        ({"sourceIndexes"}, "headers", ["patched code", "Python's internals"]),
        ({"codemodel-v2"}, "headers", ["patched code", "Python's internals"]),
    ],
)
def test_a_check_that_cannot_run_is_a_warning(attempt, replies, unwanted, phase, checks):
    for file in replies.iterdir():
        file.write_text(json.dumps(without(json.loads(file.read_text()), unwanted)))
    warnings = [f"gate: warning: the check of {name} could not run" for name in checks]
    assert_succeeds(run_gate(attempt, phase), *warnings, f"gate: {phase}: warnings: ")


def test_the_other_checks_still_stop_a_build_when_cmake_gave_no_reply(attempt):
    (attempt.source / "build").mkdir()
    (attempt.source / "third_party/zlib/LICENSE").unlink()
    assert_fails(run_gate(attempt, "configuration"), "CMake left no reply", "error: licence file")


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("cpu", "status", "message"),
    [
        ("rv64,v=false", 0, "warning: no test of this build will run a vector kernel"),
        ("max", 1, "error: the kernel library's loops fail their test here"),
    ],
)
def test_the_loops_run_before_the_compile(attempt, cpu, status, message):
    replace_in(attempt.source / "paddle-kernels/src/loops/pooling.h", " Max(", " Min(")
    (attempt.source / "build").mkdir()
    result = run_gate(attempt, "kernels", QEMU_CPU=cpu)
    assert_fails(result, message, status=status)
