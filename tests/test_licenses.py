"""The repacks carry the licence texts of the projects inside the wheels."""

import sys

from conda_package_handling.api import extract

from paddle_feedstock import FEEDSTOCK, RECIPE
from support import run

EVERYWHERE = {
    "cryptopp": "Boost Software License",
    "eigen": "Mozilla Public License",
    "libcxx": "LLVM Exceptions",
    "libprotobuf": "Google",
    "pybind11-global": "Wenzel Jakob",
}
X86_64 = {
    "onemkl-license": "Intel Simplified Software License",
    "onednn": "Apache License",
    "libopenvino": "Apache License",
}
AARCH64 = {"libopenblas": "The OpenBLAS Project"}
ADDED = {
    "Highway.txt": "The Highway Project Authors",
    "feedstock-and-kernels.txt": (FEEDSTOCK / "kernels/LICENSE").read_text(),
}


def assert_has_texts(folder, present, absent, tmp_path):
    package = next(folder.glob("paddlepaddle-*.conda"))
    extract(str(package), str(tmp_path), components="info")
    (index,) = tmp_path.glob("info/licenses/**/components.md")

    def texts(name):
        files = index.parent.glob(f"{name}-[0-9]*/**/*")
        return "".join(file.read_text(errors="replace") for file in files if file.is_file())

    for name, phrase in {**EVERYWHERE, **present}.items():
        assert phrase in texts(name), name
    assert not any(map(texts, absent))
    for name, phrase in ADDED.items():
        (file,) = tmp_path.glob(f"info/licenses/**/{name}")
        assert phrase in file.read_text(), name


def test_the_x86_64_repack(channel, tmp_path):
    assert_has_texts(channel / "linux-64", X86_64, AARCH64, tmp_path)


def test_the_aarch64_repack(arm_channel, tmp_path):
    assert_has_texts(arm_channel / "linux-aarch64", AARCH64, X86_64, tmp_path)


def test_a_missing_package_stops_the_build(tmp_path):
    result = run(sys.executable, RECIPE / "repack/licenses.py", "linux-64", tmp_path, tmp_path)
    assert result.returncode == 1
    assert "Add it to the build requirements" in result.stdout
