"""Stop a doomed build before it compiles: gate.py configuration | headers

Runs in the configured source tree. PADDLE_GATE=warn turns its errors into warnings.
"""

import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from . import cmake_api, elf, gate_commands, patching, platforms

SCRIPTS = Path(__file__).parent
BUILD = Path("build")
TOOLS = ("git", "make", "nm", "patch", "patchelf", "sed")
GENERATOR_MODULES = ("google.protobuf", "jinja2", "numpy", "wheel", "yaml")
COPIED_BY_SETUP = ("LAPACK_LIB", "BLAS_LIB", "GFORTRAN_LIB", "GNU_RT_LIB_1")
# Their x86 code is switched off by a macro or a header, since no patch can be checked against them.
GUARDED_SOURCES = ("paddle/phi/backends/cpu/cpu_info.cc", "paddle/phi/core/platform/denormal.cc")
NOT_BUILT_YET = re.compile(r"fatal error: (?!cpuid|\w*intrin|sleef|.*rvv|riscv)(\S+): No such file")
SCALAR_CURE = "Build with --scalar (paddle_math: scalar) to leave out SLEEF and the RVV kernels."


def failure_of(command: Sequence[str | Path], cwd: Path | None = None) -> str | None:
    """The command's first line of error, or None if it succeeds."""
    try:
        result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace")
    except OSError as error:
        return str(error)
    if result.returncode == 0:
        return None
    lines = result.stderr.splitlines() or [f"exit status {result.returncode}"]
    return next((line for line in lines if re.search(r"[Ee]rror:|undefined", line)), lines[-1])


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
    recipe = yaml.safe_load((SCRIPTS.parent / "recipe.yaml").read_bytes())
    for pattern in recipe["about"]["license_file"]:
        if not any(Path().glob(pattern)):
            yield f"licence file {pattern} is missing. Correct license_file in the recipe."
    settings = BUILD / "python/env_dict.py"
    if not settings.exists():
        print(f"gate: warning: no {settings}, so the libraries that setup.py copies are unchecked")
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


def check_configuration(project: cmake_api.Project, scratch: Path) -> Iterator[str]:
    platform = os.environ["target_platform"]
    print(
        "options:",
        *(name for name, on in project.cache.items() if name.startswith("WITH_") and on == "ON"),
    )
    print("flags:", *(a for a in project.core.arguments if "/" not in a))
    yield from gate_commands.check_blas(project, Path(os.environ["PREFIX"]))
    yield from gate_commands.check_architecture(project, platform)
    yield from gate_commands.check_features(project)
    yield from (
        f"tool {name} is missing. Add it to the recipe." for name in TOOLS if not shutil.which(name)
    )
    yield from check_target_runs(project, scratch)
    yield from check_python_requirements()
    yield from check_packaged_files()
    yield from check_trial_wheel(platform, scratch)


def early_compilations(project: cmake_api.Project) -> dict[Path, list[str]]:
    touched = [patching.touched_files(patch) for patch in SCRIPTS.parent.glob("patches/00*.patch")]
    headers = sorted({name for files in touched for name in files if name.endswith(".h")})
    # probe.h leads, since some of the headers do not stand alone.
    includes = [f"-include{header}" for header in (SCRIPTS / "probe.h", *headers)]
    units = {SCRIPTS / "probe.cc": [*project.core.arguments, *includes, "-O0"]}
    for compilation in project.targets["phi_core"].compilations:
        for source in compilation.sources:
            if source in GUARDED_SOURCES or "/rvv/" in source:
                units[Path(source)] = compilation.arguments
    return units


def check_headers(project: cmake_api.Project, scratch: Path) -> Iterator[str]:
    has_sleef = gate_commands.defines(project, "PADDLE_WITH_SLEEF")
    cure = SCALAR_CURE if has_sleef else ""
    compiler = [*os.environ.get("CMAKE_CXX_COMPILER_LAUNCHER", "").split(), os.environ["CXX"]]
    called: set[str] = set()
    for source, arguments in early_compilations(project).items():
        output = BUILD / f"gate-{source.stem}.o"
        error = failure_of([*compiler, *arguments, "-c", source, "-o", output])
        if error is None:
            undefined = subprocess.check_output(["nm", "--undefined-only", output], text=True)
            called.update(re.findall(r"\bSleef_\w+", undefined))
        elif later := NOT_BUILT_YET.search(error):
            print(f"gate: warning: {source.name} is unchecked: {later[1]} does not exist yet")
        else:
            yield f"patched code does not compile ({source.name}): {error}. {cure}"
    if has_sleef:
        library = Path(os.environ["PREFIX"]) / "lib/libsleef.so"
        if absent := sorted(called - elf.read(library).defined):
            yield f"the environment's SLEEF lacks {', '.join(absent)}. {cure}"


def main(phase: str) -> int:
    check = {"configuration": check_configuration, "headers": check_headers}[phase]
    level = "warning" if os.environ.get("PADDLE_GATE") == "warn" else "error"
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        problems = list(check(cmake_api.read(BUILD), Path(scratch).resolve()))
    for problem in problems:
        print(f"gate: {level}: {problem}")
    print(f"gate: {phase}: {f'{level}s: {len(problems)}' if problems else 'passed'}")
    return int(bool(problems) and level == "error")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
