"""What users do with the package, each in a new environment."""

import os
import re

import pytest
from running import ORDINARY_USER, PROGRAMS, attempt, complete

from paddle_feedstock import RECIPE
from paddle_feedstock.fetching import official_wheel, tools
from support import install, output_of, run


def test_train_save_export_and_predict_with_a_read_only_home(ours, tmp_path):
    (tmp_path / "home").mkdir(mode=0o555)
    env = {"HOME": tmp_path / "home", "TMPDIR": tmp_path}
    complete(ours, "train.py", prefix=ORDINARY_USER, env=env, cwd=tmp_path)


@pytest.mark.heavy
@pytest.mark.parametrize(("writer", "reader"), [("wheel", "ours"), ("ours", "wheel")])
def test_files_pass_between_the_wheel_and_the_package(writer, reader, request, tmp_path):
    complete(request.getfixturevalue(writer), "saved_files.py", "save", cwd=tmp_path)
    complete(request.getfixturevalue(reader), "saved_files.py", "load", cwd=tmp_path)


def assert_good_neighbour(python, others, folder):
    """Before or after the others, Paddle leaves them the threads that they have alone."""
    threads = [
        re.search(r"(?m)^threads: .*", complete(python, "neighbours.py", *order, cwd=folder))[0]
        for order in (others, ["paddle", *others], [*others, "paddle"])
    ]
    assert threads == [threads[0]] * 3


def test_beside_scipy_and_scikit_learn(ours, tmp_path):
    assert_good_neighbour(ours, ["scipy", "sklearn"], tmp_path)


@pytest.mark.heavy
def test_beside_pytorch_and_opencv_on_mkl(channel, tmp_path):
    others = ("libblas * *mkl", "py-opencv", "pytorch-cpu", "scikit-learn", "scipy")
    python = install(tmp_path / "env", channel, *others)
    assert_good_neighbour(python, ["torch", "cv2", "scipy", "sklearn"], tmp_path)


def test_linear_algebra_on_the_default_blas(ours):
    assert "['libopenblas']" in complete(ours, "linear_algebra.py")


@pytest.mark.heavy
def test_switching_blas_in_one_environment(channel, tmp_path):
    conda = tools.program("test", "micromamba")
    where = [
        *("--yes", "--root-prefix", tmp_path / "root", "--prefix", tmp_path / "env"),
        *("--override-channels", "-c", channel.as_uri(), "-c", "conda-forge"),
        # This build of micromamba would trust only the certificates of its own environment.
        *(("--ssl-verify", trusted) if (trusted := os.environ.get("SSL_CERT_FILE")) else ()),
    ]
    output_of(conda, "create", *where, "paddlepaddle", "pytest")
    python = tmp_path / "env/bin/python"
    libraries = {"mkl": "libmkl_rt", "netlib": "liblapack", "openblas": "libopenblas"}
    for blas, library in libraries.items():
        output_of(conda, "install", *where, f"libblas=*=*{blas}")
        assert f"['{library}']" in complete(python, "linear_algebra.py")
        tests = [RECIPE / "tests", "-c", os.devnull, "-pno:cacheprovider"]
        assert " passed" in output_of(python, "-B", "-m", "pytest", *tests)


@pytest.fixture(scope="module")
def compiler():
    """In a prefix of its own: conda's GCC cannot link from one with spaces."""
    return tools.environment("custom-op-compiler", ["gxx >=16"]) / "bin/g++"


@pytest.mark.heavy
def test_a_custom_operator(ours, wheel, compiler, tmp_path):
    (tmp_path / "home").mkdir(mode=0o555)
    (tmp_path / "it's témporary").mkdir()
    env = {
        "PATH": f"{compiler.parent}:{os.environ['PATH']}",
        "HOME": tmp_path / "home",
        "TMPDIR": tmp_path / "it's témporary",
    }
    complete(ours, "custom_op.py", prefix=ORDINARY_USER, env=env)
    env["PADDLE_EXTENSION_DIR"] = tmp_path / "with space"
    assert "Failed to run command" in attempt(wheel, "custom_op.py", env=env).stdout


@pytest.mark.heavy
def test_the_wheels_headers_do_not_compile(compiler, wheel):
    python = output_of(wheel, "-c", "import sysconfig; print(sysconfig.get_path('include'))")
    headers = official_wheel.text_files() / "paddle/include"
    includes = [f"-I{folder}" for folder in (headers, headers / "third_party", python.strip())]
    result = run(compiler, "-E", "-std=c++17", *includes, PROGRAMS / "cube.cc", "-o", os.devnull)
    assert "has no right operand" in result.stdout


@pytest.mark.heavy
def test_a_custom_device_plugin(ours, compiler, tmp_path):
    (paddle,) = ours.parents[1].glob("lib/python3.??/site-packages/paddle")
    output_of(
        *(compiler, "-std=c++17", "-shared", "-fPIC", "-DPADDLE_WITH_CUSTOM_DEVICE"),
        *(f"-I{paddle}/include", PROGRAMS / "toy_device.cc", "-o", tmp_path / "libtoy.so"),
        *(f"-L{paddle}/base", "-l:libpaddle.so"),
    )
    complete(ours, "custom_device.py", env={"CUSTOM_DEVICE_ROOT": tmp_path})


@pytest.mark.heavy
def test_paddleocr_detects_text(channel, tmp_path):
    python = install(tmp_path / "env", channel, "pip")
    output_of(python, "-m", "pip", "install", "paddleocr")
    (installer,) = tmp_path.glob("env/lib/python3.??/site-packages/paddlepaddle-*/INSTALLER")
    assert installer.read_text().strip() == "conda"
    options = {"prefix": ("unshare", "-rn"), "env": {"HOME": tmp_path}, "cwd": tmp_path}
    complete(python, "text_detection.py", **options)

    output_of(
        python, "-m", "pip", "install", "--force-reinstall", "--no-deps", official_wheel.wheel()
    )
    failure = attempt(python, "text_detection.py", **options).stdout
    assert "ConvertPirAttribute2RuntimeAttribute" in failure


@pytest.mark.heavy
def test_an_application_frozen_by_pyinstaller(channel, tmp_path):
    python = install(tmp_path / "env", channel, "pyinstaller")
    output_of(python, "-m", "PyInstaller", PROGRAMS / "frozen.py", cwd=tmp_path)
    (tmp_path / "env").rename(tmp_path / "gone")
    assert "done" in output_of(tmp_path / "dist/frozen/frozen", cwd=tmp_path).splitlines()
