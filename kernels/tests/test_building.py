"""Where the build finds a compiler and Highway, and what it says when it cannot go on."""

import functools
import hashlib
import os
import tarfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from environments import PIP_INSTALL, new_venv, relabelled_paddle
from machines import NATIVE, PROJECT, compiler, output_of, run


def configure(folder, *options, cxx=None):
    env = {"CXX": cxx or compiler(NATIVE), "no_proxy": "127.0.0.1"}
    return run("cmake", "-S", PROJECT, "-B", folder / "build", *options, env=env)


def assert_one_error(result, *texts):
    assert result.returncode != 0
    assert result.stdout.count("CMake Error") == 1, result.stdout
    for text in texts:
        assert text in " ".join(result.stdout.split())


def test_without_paddle(tmp_path):
    python = new_venv(tmp_path / "venv", without=["paddle"])
    assert_one_error(run(python, *PIP_INSTALL, PROJECT), "Install paddlepaddle first")


@pytest.mark.parametrize(
    ("changes", "text"),
    [({"full_version": "3.0.0"}, "is 3.0.0. Install one of"), ({"cuda_version": "12.6"}, "a GPU")],
)
def test_with_another_paddle(tmp_path, changes, text):
    package = relabelled_paddle(tmp_path, **changes)
    assert_one_error(configure(tmp_path, f"-DPADDLE_PACKAGE={package}"), text)


@pytest.mark.parametrize(("machine", "version"), [("x86_64", 11), ("riscv64", 13)])
def test_with_an_old_compiler(tmp_path, machine, version):
    cxx = f"{compiler(machine)} -U__GNUC__ -D__GNUC__={version}"
    assert_one_error(
        configure(tmp_path, cxx=cxx), f"is GNU {version}.", f"package g++-{version + 1}"
    )


@pytest.mark.parametrize(("default", "chosen"), [(13, "g++-14"), (15, "g++")])
def test_pip_chooses_a_compiler_that_is_new_enough(tmp_path, default, chosen):
    """On riscv64, Ubuntu 24.04's default is GCC 13, which is also what its Python names."""
    for name, version in {"g++": default, "g++-14": 14}.items():
        (tmp_path / name).write_text(
            f'#!/bin/sh\n[ "$1" = -dumpfullversion ] && exec echo {version}.1.0\n'
            f'exec {compiler("riscv64")} "$@"\n'
        )
        (tmp_path / name).chmod(0o755)
    # Without a Paddle, the build stops just after it has accepted the compiler.
    python = new_venv(tmp_path / "venv", without=["paddle"])
    path = f"PATH={tmp_path}:{os.environ['PATH']}"
    result = run("env", "-uCXX", path, python, *PIP_INSTALL, PROJECT)
    assert_one_error(result, f"compiler: {tmp_path / chosen} ", "Install paddlepaddle first")


@pytest.fixture
def release(build, tmp_path):
    """Serve the installed Highway as a release. Gives the options that hide it, and name that."""
    headers = (build("test_choice").parent / "highway/hwy").readlink()
    (tmp_path / "LICENSE").write_text("the licence\n")
    archive = tmp_path / "1.4.0.tar.gz"
    with tarfile.open(archive, "w:gz", compresslevel=1) as files:
        files.add(headers, "highway-1.4.0/hwy")
        files.add(tmp_path / "LICENSE", "highway-1.4.0/LICENSE")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield [
            "-DPADDLE_KERNELS_WITH_PADDLE=OFF",
            f"-DCMAKE_IGNORE_PATH={headers.parent};/usr/include",
            f"-DHIGHWAY_URL=http://127.0.0.1:{server.server_port}/{archive.name}",
            f"-DHIGHWAY_SHA256={hashlib.sha256(archive.read_bytes()).hexdigest()}",
        ]
        server.shutdown()


def test_highway_is_downloaded(release, tmp_path):
    assert "Downloading http://127.0.0.1" in configure(tmp_path, *release).stdout
    folder = tmp_path / "build"
    output_of("cmake", "--build", folder, "--target", "vector_loops")
    licence = f"HIGHWAY_LICENSE:FILEPATH={folder}/download/highway-1.4.0/LICENSE"
    assert licence in (folder / "CMakeCache.txt").read_text()


def test_a_download_that_is_not_the_pinned_release(release, tmp_path):
    assert_one_error(configure(tmp_path, *release[:-1]), "its sha256 is", "CMAKE_PREFIX_PATH")


def test_a_download_that_fails(release, tmp_path):
    (tmp_path / "1.4.0.tar.gz").unlink()
    assert_one_error(configure(tmp_path, *release), "cannot use http://", "CMAKE_PREFIX_PATH")
