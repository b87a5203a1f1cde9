"""cross-python copies the host's Python files over the build environment's."""

import shutil

from paddle_feedstock.fetching import tools
from support import assert_fails, assert_succeeds, run

SITE = "lib/python3.14/site-packages"


def test_the_stand_in_overwrites_python_files_and_keeps_compiled_modules(riscv):
    build, host = riscv.source.parent / "build_env" / SITE, riscv.prefix / SITE
    # Only the host's numpy is Debian's, so the two differ in this file whatever their versions.
    assert (build / "numpy/__config__.py").read_text() == (host / "numpy/__config__.py").read_text()
    modules = [path.name for path in build.glob("numpy/_core/_multiarray_umath.*.so")]
    assert modules == ["_multiarray_umath.cpython-314-x86_64-linux-gnu.so"]


def test_protobuf_has_no_compiled_module_that_could_be_of_another_version(attempt):
    program = (
        "from google.protobuf import descriptor_pb2, internal; "
        "print('implemented in', internal.api_implementation.Type())"
    )
    command = attempt.in_build_environment(attempt.built.prefix / "bin/python", "-c", program)
    assert_succeeds(run(*command), "implemented in python")


def test_numpy_of_two_minor_versions_stops_cmake_unless_it_is_told_not_to_import(attempt, tmp_path):
    older = tools.environment("older-numpy", ["python=3.14", "numpy=2.3"])
    mixed = tmp_path / "site/numpy"
    shutil.copytree(older / SITE / "numpy", mixed, ignore=shutil.ignore_patterns("tests", "*.pyc"))
    for library in older.glob("lib/*.so*"):
        (tmp_path / library.name).symlink_to(library)
    env = {
        "PYTHONPATH": f"{mixed.parent}:{attempt.built.source.parent / 'build_env' / SITE}",
        "LD_LIBRARY_PATH": tmp_path,
    }
    python = attempt.built.prefix / "bin/python"
    import_numpy = attempt.in_build_environment(python, "-B", "-c", "import numpy", **env)
    assert run(*import_numpy).returncode == 0

    unusable = shutil.ignore_patterns("*.so")
    shutil.copytree(
        attempt.built.prefix / SITE / "numpy", mixed, ignore=unusable, dirs_exist_ok=True
    )
    assert run(*import_numpy).returncode != 0
    assert_succeeds(attempt.run("gate", **env), "gate: configuration: passed")

    shutil.rmtree(attempt.source / "build")
    attempt.edit_build_script("-DPY_NUMPY=", "-DUNUSED=")
    assert_fails(attempt.run("configure", **env), "The Python module numpy does not import")
