"""The gate's trials of the tools and files that the last steps of a build will need."""

import os
import re
import runpy
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from . import RECIPE, audit, cmake_api, elf, platforms

BUILD = Path("build")
TOOLS = ("git", "make", "nm", "patch", "patchelf", "sed")
GENERATOR_MODULES = ("jinja2", "yaml")
COPIED_BY_SETUP = ("LAPACK_LIB", "BLAS_LIB", "GFORTRAN_LIB", "GNU_RT_LIB_1")
SHIPPED_TARGETS = ("common", "paddle", "phi", "phi_core", "pir")
CAUSE = re.compile(r"[Ee]rror:|undefined|ld: (?!warning)")


class Unchecked(str):
    """Says that a check could not be made. It is reported, but does not stop the build."""


def failure_of(command: Sequence[str | Path], cwd: Path | None = None) -> str | None:
    """The command's first line of error, or None if it succeeds."""
    try:
        result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace")
    except OSError as error:
        return str(error)
    if result.returncode == 0:
        return None
    lines = result.stderr.splitlines() or [f"exit status {result.returncode}"]
    return next(filter(CAUSE.search, lines), lines[-1])


def check_tools() -> Iterator[str]:
    for name in TOOLS:
        if not shutil.which(name):
            yield f"tool {name} is missing. Add it to the recipe."


def check_target_runs(project: cmake_api.Project, scratch: Path) -> Iterator[str]:
    source, program = scratch / "runs.cc", scratch / "runs"
    source.write_text("#include <string>\nint main() { return std::stoi(std::to_string(0)); }\n")
    flags = project.cache["CMAKE_EXE_LINKER_FLAGS"].split()
    if error := failure_of([os.environ["CXX"], source, "-o", program, *flags]):
        yield f"the compiler cannot link a program: {error}"
    elif error := failure_of([program]):
        yield (
            f"a target program cannot be run ({error}), so neither could protoc and "
            "eager_generator. Register qemu with binfmt, and check QEMU_LD_PREFIX."
        )


def check_sonames(project: cmake_api.Project, scratch: Path) -> Iterator[str]:
    """Find out which sonames the environment's libraries have, and judge them as the audit will."""
    folder = Path(os.environ["PREFIX"]) / "lib"
    others = [project.targets[name] for name in SHIPPED_TARGETS if name in project.targets]
    targets = [project.target("phi_core"), *others]
    paths = {
        folder / f"lib{word[2:]}.so" if word.startswith("-l") else Path(word)
        for target in targets
        for word in target.link_arguments
    }
    libraries = sorted(path for path in paths if path.parent == folder and path.is_file())
    trial = scratch / "libtrial.so"
    command = [os.environ["CXX"], "-shared", "-Wl,--no-as-needed", "-o", str(trial)]
    if error := failure_of([*command, "-xc++", os.devnull, "-xnone", *libraries]):
        yield f"the environment's libraries cannot be linked: {error}"
        return
    for soname in elf.read(trial).needed:
        if soname not in audit.ENVIRONMENT_LIBRARIES and not audit.GLIBC.match(soname):
            yield (
                f"the package would need {soname}, which the audit rejects. Pin the library "
                "in the recipe, or add this soname to ENVIRONMENT_LIBRARIES in audit.py."
            )


def check_python_requirements() -> Iterator[str]:
    for module in GENERATOR_MODULES:
        if error := failure_of([sys.executable, "-c", f"import {module}"]):
            yield f"Python requirement {module} does not import ({error}). Add it to the recipe."
    # setup.py makes this same comparison.
    frozen = subprocess.check_output([sys.executable, "-m", "pip", "freeze", "--all"], text=True)
    installed = {canonicalize_name(word.split("==")[0]) for word in frozen.split()}
    for line in Path("python/requirements.txt").read_text(encoding="utf-8").splitlines():
        if text := line.split("#")[0].strip():
            required = Requirement(text)
            applies = required.marker is None or required.marker.evaluate()
            if applies and canonicalize_name(required.name) not in installed:
                yield f"Python requirement {required.name} is missing. Add it to the recipe's host."


def check_packaged_files() -> Iterator[str]:
    recipe = yaml.safe_load((RECIPE / "recipe.yaml").read_bytes())
    for pattern in recipe["about"]["license_file"]:
        # The install step writes the added ones.
        if not (pattern.startswith("added-licenses/") or any(Path().glob(pattern))):
            yield f"licence file {pattern} is missing. Correct license_file in the recipe."
    settings = BUILD / "python/env_dict.py"
    if not settings.exists():
        yield Unchecked(f"there is no {settings} to say which libraries setup.py copies")
        return
    values = runpy.run_path(str(settings))["env_dict"]
    for name in COPIED_BY_SETUP:
        if not Path(values.get(name) or "").is_file():
            yield f"setup.py would copy {name}, '{values.get(name)}', which is no file (patch 0003)"


def check_trial_wheel(platform: str, scratch: Path) -> Iterator[str]:
    (scratch / "stub.cc").touch()
    (scratch / "setup.py").write_text(
        "from setuptools import Extension, setup\n"
        "setup(name='trial', version='0', ext_modules=[Extension('_trial', ['stub.cc'])])\n"
    )
    if error := failure_of([sys.executable, "setup.py", "bdist_wheel"], scratch):
        yield f"a trial wheel does not build: {error}"
        return
    wheel = next(scratch.glob("dist/*.whl"))
    python = "cp" + os.environ["PY_VER"].replace(".", "")
    tag = f"{python}-{python}-linux_{platforms.BY_SUBDIR[platform].machine}"
    if not wheel.stem.endswith(tag):
        yield f"a trial wheel has the wrong tag: {wheel.name}, not {tag}. Check cross-python."
    with zipfile.ZipFile(wheel) as archive:
        name = next(name for name in archive.namelist() if name.endswith(".so"))
        machine = elf.read(Path(archive.extract(name, scratch))).machine
    if machine != platforms.BY_SUBDIR[platform].elf_name:
        yield f"a trial wheel has the wrong machine: {machine}. Check CC and LDSHARED."
