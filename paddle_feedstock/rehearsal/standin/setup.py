"""NOT PADDLE. Packs the stand-in with the habits of Paddle's setup.py."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup

top = Path(__file__).resolve().parent
build = Path(f"{top}/{os.getenv('BUILD_DIR', 'build')}")
requirements = (top / "python/requirements.txt").read_text().splitlines()
frozen = subprocess.check_output([sys.executable, "-m", "pip", "freeze"], text=True).lower()

if os.environ["PY_VERSION"] != "{}.{}".format(*sys.version_info):
    sys.exit("error: PY_VERSION is not major.minor")
for name in (re.split(r"[=> ]", line)[0].lower() for line in requirements):
    if name.replace("_", "-") not in frozen.replace("_", "-"):
        sys.exit(f"error: missing build dependency {name}")
if "path" in (top / ".gitmodules").read_text():
    sys.exit("error: this would fetch submodules")
if not (build / "CMakeCache.txt").exists():
    sys.exit(f"error: this would configure {build} afresh, without CMAKE_ARGS")
if not os.getenv("SKIP_STUB_GEN"):
    sys.exit("error: this would import the new library")
if subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True).returncode == 0:
    sys.exit("error: this would record the commit of a checkout around the sources")
jobs = os.environ["MAX_JOBS"]
if subprocess.call(["cmake", "--build", build, "--target", "install", "--", "-j", jobs]):
    sys.exit(1)

package = build / "python/paddle"
shutil.copytree(top / "python/paddle", package)
headers = shutil.ignore_patterns("*.cc", "*.c", "stand_in", "CMakeLists.txt")
shutil.copytree(top / "paddle", package / "include/paddle", ignore=headers)
(package / "include/paddle/fluid/jit").rename(package / "include/paddle/jit")
for library in ("libpaddle.so", "libphi.so", "libphi_core.so", "libcommon.so"):
    folder = "base" if library == "libpaddle.so" else "libs"
    (package / folder).mkdir(exist_ok=True)
    copy = shutil.copy(build / "paddle" / library, package / folder)
    rpath = "$ORIGIN/../../nvidia/cuda_runtime/lib:$ORIGIN/../libs"
    subprocess.check_call(["patchelf", "--set-rpath", rpath, copy])
for library in runpy.run_path(str(build / "python/env_dict.py"))["env_dict"].values():
    shutil.copy(library, package / "libs")
(package / "version").mkdir()
(package / "version/__init__.py").write_text(
    f"# NOT PADDLE.\nfull_version = '{os.environ['PADDLE_VERSION']}'\ncommit = 'Unknown'\n"
)
(build / "stub.cc").touch()

setup(
    name="paddlepaddle",
    version=os.environ["PADDLE_VERSION"],
    description="NOT PADDLE: a stand-in",
    packages=["paddle"],
    package_dir={"": str(build / "python")},
    package_data={"paddle": ["**/*"]},
    install_requires=requirements,
    ext_modules=[Extension("_foo", [str(build / "stub.cc")])],
)
