"""Check a package's ELF files for what would break on a user's machine."""

import mmap
import posixpath
import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError

from . import elf, interpreter, platforms

BUNDLED_RUNTIME = re.compile(r"lib(lapack|c?blas|openblas|gfortran|quadmath|iomp5|g?omp|tbb)[-.]")
# Intel's licence allows no change to this file. What it needs is loaded before it.
UNMODIFIABLE = "libmklml_intel.so"
GLIBC = re.compile(r"(lib(c|m|dl|rt|pthread|util|mvec)\.so\.\d|ld-linux.*)$")
# For each library: the conda package that has it, and a pattern for its unversioned symbols.
ENVIRONMENT_LIBRARIES = {
    "libstdc++.so.6": ("libstdcxx", None),
    "libgcc_s.so.1": ("libgcc", None),
    "libatomic.so.1": ("libgcc", None),
    "libgomp.so.1": ("libgcc", None),
    "libiomp5.so": ("llvm-openmp", r"_*kmpc?_|omp_"),
    "libcblas.so.3": ("libcblas", r"cblas_"),
    "libblas.so.3": ("libblas", r"cblas_|[sdcz][a-z0-9]+_$"),
    "liblapack.so.3": ("liblapack", r"[sdcz][a-z0-9]+_$"),
    "libopenblas.so.0": ("libopenblas", r"cblas_|openblas_|[sdcz][a-z0-9]+_$"),
    "libgfortran.so.5": ("libgfortran5", None),
    "libsleef.so.3": ("sleef", r"Sleef_"),
    "libtbb.so.12": ("tbb", r"_Z(N|T[ISV]N)3tbb|TBB_"),
    "libz.so.1": ("libzlib", r"deflate|inflate|crc32|adler32|gz|z[A-Zl]"),
}
# Paddle links neither libdl nor libpython. The interpreter provides their symbols.
FROM_INTERPRETER = r"_?Py|dl(open|close|sym|error|addr)$"
# GCC 8's static copy has the same names as today's libstdc++, and another layout of a path.
CXX_FILESYSTEM = re.compile(r"_ZNK?St10filesystem")
# Only a static libstdc++ defines these.
CXX_RUNTIME = re.compile(r"__cxa_throw$|_ZNK?St(6locale|8ios_base)")
ORIGIN = re.compile(r"^\$(ORIGIN|\{ORIGIN\})")
BUILD_PATH_MARKS = (b"/bld/rattler-build_", b"/conda-bld/")
# On a damaged file, pyelftools can raise any of these.
DAMAGE = (
    *(ELFError, ConstructError, struct.error, ValueError, OverflowError),
    *(AssertionError, AttributeError, LookupError, MemoryError, OSError, TypeError),
)


@dataclass(frozen=True)
class Package:
    root: Path
    files: list[str]
    platform: str
    glibc: str | None
    # A wheel has no environment for its rpaths to reach.
    is_conda: bool = True
    # The install step cannot know these, so the driver audits the finished package again.
    depends: frozenset[str] | None = None
    # Only the install step has the Python that the package was built for.
    python_symbols: frozenset[str] | None = None


@dataclass(frozen=True)
class Finding:
    file: str
    message: str
    fatal: bool = True


def version_key(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def check_machine(binary: elf.Elf, package: Package) -> Iterator[str]:
    if binary.machine != platforms.BY_SUBDIR[package.platform].elf_name:
        yield f"wrong machine: {binary.machine} in a {package.platform} package"
    elif binary.float_abi not in (None, "lp64d"):
        yield f"wrong float ABI: {binary.float_abi}, not lp64d"
    if binary.executable_stack:
        yield "executable stack, which glibc 2.41 and newer refuse to load"


def glibc_floor(symbol_versions: Iterable[str]) -> str | None:
    versions = [v[6:] for v in symbol_versions if re.fullmatch(r"GLIBC_\d+(\.\d+)+", v)]
    return max(versions, key=version_key, default=None)


def check_glibc(binary: elf.Elf, package: Package) -> Iterator[str]:
    floor = glibc_floor(binary.versions_needed)
    if floor and package.glibc and version_key(floor) > version_key(package.glibc):
        yield f"needs glibc {floor}, but the package declares {package.glibc}"


def check_libraries(
    name: str, binary: elf.Elf, package: Package, shipped: dict[str, str]
) -> Iterator[str]:
    reached = set()
    for entry in binary.rpaths:
        relative = ORIGIN.sub(lambda _: posixpath.dirname(name) or ".", entry)
        folder = posixpath.normpath(relative)
        if not ORIGIN.match(entry) or folder.startswith(".."):
            yield f"rpath {entry} is outside the environment"
        reached.add(folder)
    must_reach = package.is_conda and not name.endswith(UNMODIFIABLE)
    if must_reach and name.endswith("libphi_core.so") and "lib" not in reached:
        yield "no rpath reaches the environment's LAPACK"
    for library in binary.needed:
        if library in shipped:
            folder = posixpath.dirname(shipped[library])
        elif library in ENVIRONMENT_LIBRARIES:
            folder, provider = "lib", ENVIRONMENT_LIBRARIES[library][0]
            if package.depends is not None and provider not in package.depends:
                yield f"needs {library}, but the package does not depend on {provider}"
        else:
            if not GLIBC.match(library):
                yield f"needs {library}, which nothing provides"
            continue
        if must_reach and folder not in reached:
            yield f"no rpath reaches {library}"


def first_few(names: list[str]) -> str:
    more = f" and {len(names) - 5} more" if len(names) > 5 else ""
    return f"{', '.join(sorted(names)[:5])}{more}"


def check_symbols(binary: elf.Elf, provided: set[str], external: re.Pattern[str]) -> Iterator[str]:
    if missing := [s for s in binary.undefined_unversioned - provided if not external.match(s)]:
        yield f"nothing provides {first_few(missing)}"


def check_python_symbols(binary: elf.Elf, provided: set[str], package: Package) -> Iterator[str]:
    if package.python_symbols is not None:
        absent = binary.undefined_unversioned - provided - package.python_symbols
        if missing := list(filter(interpreter.SYMBOL.fullmatch, absent)):
            yield f"the environment's Python does not export {first_few(missing)}"


def check_cxx_runtime(name: str, binary: elf.Elf, package: Package) -> Iterator[Finding]:
    """If libstdc++ is loaded globally first, it takes over a part of the file's own copy."""
    if posixpath.basename(name).startswith("libstdc++"):
        return
    if count := sum(1 for symbol in binary.interposable if CXX_FILESYSTEM.match(symbol)):
        yield Finding(
            name,
            f"exports its own std::filesystem ({count} symbols), "
            "which can crash when libstdc++ is loaded first",
            # The install step prevents this. Older finished packages have it, and stay usable.
            fatal=package.depends is None,
        )
    if any(map(CXX_RUNTIME.match, binary.interposable)):
        yield Finding(name, "exports its own copy of the C++ runtime", fatal=False)


def holds_build_path(path: Path) -> bool:
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, prot=mmap.PROT_READ) as data:
        return any(data.find(mark) >= 0 for mark in BUILD_PATH_MARKS)


def audit(package: Package) -> Iterator[Finding]:
    binaries = {}
    for name in package.files:
        path = package.root / name
        if BUNDLED_RUNTIME.match(path.name):
            yield Finding(name, "bundled LAPACK, BLAS, Fortran, OpenMP or TBB runtime")
        if not path.is_symlink() and elf.is_elf(path):
            try:
                binaries[name] = elf.read(path)
            except DAMAGE as error:
                yield Finding(name, f"damaged ELF file ({error})")

    shipped = {posixpath.basename(name): name for name in package.files}
    provided = set().union(*(binary.defined for binary in binaries.values()))
    needed = {library for binary in binaries.values() for library in binary.needed}
    patterns = [p for library, (_, p) in ENVIRONMENT_LIBRARIES.items() if p and library in needed]
    external = re.compile("|".join([FROM_INTERPRETER, *patterns]))
    for name, binary in binaries.items():
        for message in (
            *check_machine(binary, package),
            *check_glibc(binary, package),
            *check_libraries(name, binary, package, shipped),
            *check_symbols(binary, provided, external),
            *check_python_symbols(binary, provided, package),
        ):
            yield Finding(name, message)
        yield from check_cxx_runtime(name, binary, package)
        if holds_build_path(package.root / name):
            yield Finding(name, "holds a build path", fatal=False)


def report(findings: Iterable[Finding]) -> bool:
    """Print the findings and say whether the package passed."""
    errors = 0
    for finding in findings:
        errors += finding.fatal
        level = "error" if finding.fatal else "warning"
        print(f"audit: {level}: {finding.file}: {finding.message}")
    print(f"audit: failed, errors: {errors}" if errors else "audit: passed")
    return not errors
