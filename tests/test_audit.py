"""The audit, on small ELF files that gcc makes here and on real packages."""

import json
import random
import struct
import zipfile

import pytest
from conda_package_handling import api as conda_package

from paddle_feedstock.fetching import catalog, downloads
from paddle_feedstock.toolbox.storage import cache
from paddle_recipe import audit, cxx_runtime
from support import add_package, assert_fails, assert_succeeds, feedstock, output_of

RISCV, AARCH64 = 243, 183
SOFT_FLOAT, DOUBLE_FLOAT = 0, 4
LIBRARY = "lib/site/paddle/libs/libphi_core.so"
REACHES_ALL = "$ORIGIN:$ORIGIN/../../.."
AARCH64_WHEEL = catalog.Source(
    "wheels/paddlepaddle-3.2.2-cp312-cp312-manylinux2014_aarch64.whl",
    "a59d9020ba160fa7f5aefcb30e4a6329390a635d1a0b511f6458139376c03f99",
)


class Tree:
    def __init__(self, root):
        self.root = root

    def add(self, name=LIBRARY, code="int f;", *flags, rpath=REACHES_ALL, machine=None, abi=0):
        """A foreign file is an x86-64 one with another header, which is all that differs here."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        link = [f"-Wl,-soname,{path.name},--no-as-needed,-rpath,{rpath}", *flags]
        output_of(
            "gcc", "-shared", "-fPIC", "-w", "-o", path, "-xc", "-", "-xnone", *link, input=code
        )
        if machine:
            data = bytearray(path.read_bytes())
            struct.pack_into("<H", data, 18, machine)
            struct.pack_into("<I", data, 48, abi)
            path.write_bytes(data)
        return path

    def outside(self, name, code="int g;"):
        return Tree(self.root.with_name("outside")).add(name, code)

    def files(self):
        return [str(p.relative_to(self.root)) for p in sorted(self.root.rglob("*")) if p.is_file()]

    def findings(self, platform="linux-64", glibc="2.28", **options):
        package = audit.Package(self.root, self.files(), platform, glibc, **options)
        return [f"{f.file.rpartition('/')[2]}: {f.message}" for f in audit.audit(package)]

    def conda(self, **index):
        (self.root / "info").mkdir(parents=True, exist_ok=True)
        (self.root / "info/index.json").write_text(json.dumps(index))
        conda_package.create(str(self.root), self.files(), "a-1-0.conda", str(self.root.parent))
        return self.root.parent / "a-1-0.conda"

    def wheel(self, platform):
        path = self.root.parent / f"a-1-cp313-cp313-{platform}.whl"
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a-1.dist-info/WHEEL", f"Tag: cp313-cp313-{platform}\n")
            for name in self.files():
                archive.write(self.root / name, name)
        return path


@pytest.fixture
def tree(tmp_path):
    return Tree(tmp_path / "package")


def calls(symbol):
    return f'void other(void) __asm__("{symbol}"); void f(void) {{ other(); }}'


def test_a_sound_package_has_no_finding(tree):
    sibling = tree.add("lib/site/paddle/libs/libcommon.so", "void shared(void) {}")
    cblas = tree.outside("libcblas.so.3", "void cblas_sgemm(void) {}")
    code = "void f(void) { shared(); cblas_sgemm(); PyErr_Clear(); getpid(); }"
    tree.add(LIBRARY, code, sibling, cblas, rpath="${ORIGIN}:${ORIGIN}/../../..")
    assert tree.findings(depends=frozenset(["libcblas"])) == []


def test_an_undefined_atomic_is_named(tree):
    tree.add(LIBRARY, calls("__atomic_exchange_1"), machine=RISCV, abi=DOUBLE_FLOAT)
    assert tree.findings("linux-riscv64") == [
        "libphi_core.so: nothing provides __atomic_exchange_1"
    ]


def test_an_atomic_from_libatomic_is_provided(tree):
    tree.add(LIBRARY, calls("__atomic_exchange_1"), "-latomic", machine=RISCV, abi=DOUBLE_FLOAT)
    assert tree.findings("linux-riscv64") == []


def test_x86_lapack_in_a_riscv64_package_is_named(tree):
    tree.add(machine=RISCV, abi=DOUBLE_FLOAT)
    tree.add("lib/site/paddle/libs/liblapack.so.3")
    assert tree.findings("linux-riscv64") == [
        "liblapack.so.3: bundled LAPACK, BLAS, Fortran, OpenMP or TBB runtime",
        "liblapack.so.3: wrong machine: EM_X86_64 in a linux-riscv64 package",
    ]


def test_the_wrong_float_abi(tree):
    tree.add(machine=RISCV, abi=SOFT_FLOAT)
    assert tree.findings("linux-riscv64") == ["libphi_core.so: wrong float ABI: lp64, not lp64d"]


def test_an_executable_stack(tree):
    tree.add(LIBRARY, "int f;", "-Wl,-z,execstack")
    (finding,) = tree.findings()
    assert "executable stack" in finding


def test_a_library_that_nothing_provides(tree):
    tree.add(LIBRARY, "int f;", tree.outside("libabsent.so.1"))
    assert tree.findings() == ["libphi_core.so: needs libabsent.so.1, which nothing provides"]


def test_a_library_whose_package_is_no_dependency(tree):
    tree.add(LIBRARY, "int f;", tree.outside("libsleef.so.3"))
    (finding,) = tree.findings(depends=frozenset(["python"]))
    assert "does not depend on sleef" in finding


def test_a_symbol_that_the_environments_python_lacks_is_named(tree):
    tree.add("lib/site/paddle/libs/libcommon.so", "void PyOwnHelper(void) {}")
    tree.add(LIBRARY, "void f(void) { PyErr_Clear(); PyOwnHelper(); _Py_TriggerGC(); }")
    assert tree.findings(python_symbols=frozenset(["PyErr_Clear"])) == [
        "libphi_core.so: the environment's Python does not export _Py_TriggerGC"
    ]


def defines(symbol, attribute=""):
    return f'{attribute} void f(void) __asm__("{symbol}"); void f(void) {{}}'


@pytest.mark.parametrize(
    ("attribute", "is_found"),
    [
        ("", True),
        ('__attribute__((visibility("protected")))', False),
        # An inline function of the headers, which any user of std::filesystem has.
        ("__attribute__((weak))", False),
    ],
)
def test_a_copy_of_std_filesystem_that_libstdcxx_can_replace(tree, attribute, is_found):
    code = defines("_ZNSt10filesystem7__cxx114path14_M_split_cmptsEv", attribute)
    tree.add("paddle/base/libpaddle.so", code, rpath="$ORIGIN", machine=RISCV, abi=DOUBLE_FLOAT)
    result = feedstock("audit", tree.wheel("linux_riscv64"))
    assert ("exports its own std::filesystem" in result.stdout) == is_found
    assert result.returncode == is_found


def test_the_install_step_must_cure_a_copy_of_std_filesystem(tree):
    library = tree.add(LIBRARY, defines("_ZNSt10filesystem7__cxx114path14_M_split_cmptsEv"))
    installed = audit.Package(tree.root, tree.files(), "linux-64", "2.28")
    assert [finding.fatal for finding in audit.audit(installed)] == [True]
    from_before_the_cure = feedstock("audit", tree.conda(subdir="linux-64"))
    assert_succeeds(from_before_the_cure, f"warning: {LIBRARY}: exports its own std::filesystem")
    cxx_runtime.protect(library)
    assert list(audit.audit(installed)) == []


def test_a_static_cxx_runtime_is_a_warning(tree):
    tree.add(LIBRARY, calls("__cxa_throw"), "-l:libstdc++.a")
    assert "libphi_core.so: exports its own copy of the C++ runtime" in tree.findings()


def test_blas_symbols_need_the_library(tree):
    tree.add(LIBRARY, calls("cblas_sgemm"))
    assert tree.findings() == ["libphi_core.so: nothing provides cblas_sgemm"]


@pytest.mark.parametrize(
    ("rpath", "message"),
    [
        (f"{REACHES_ALL}:/opt/lib", "rpath /opt/lib is outside the environment"),
        (f"{REACHES_ALL}/../..", "rpath $ORIGIN/../../../../.. is outside the environment"),
        ("$ORIGIN", "no rpath reaches the environment's LAPACK"),
        ("$ORIGIN/../../..", "no rpath reaches libcommon.so"),
    ],
)
def test_a_bad_rpath(tree, rpath, message):
    tree.add(LIBRARY, "int f;", tree.add("lib/site/paddle/libs/libcommon.so"), rpath=rpath)
    assert f"libphi_core.so: {message}" in tree.findings()


def test_a_build_path_is_a_warning(tree):
    tree.add(LIBRARY, 'char *f = "/out/bld/rattler-build_paddlepaddle/work/a.cc";')
    result = feedstock("audit", tree.conda(subdir="linux-64"))
    assert_succeeds(result, f"audit: warning: {LIBRARY}: holds a build path", "audit: passed")


def test_the_glibc_floor_is_held_against_the_declared_one(tree):
    tree.add(LIBRARY, calls("statx"))
    too_old = "needs glibc 2.28, but the package declares 2.17"
    assert_fails(
        feedstock("audit", tree.conda(subdir="linux-64", depends=["__glibc >=2.17"])), too_old
    )
    assert_fails(feedstock("audit", tree.wheel("manylinux2014_x86_64")), too_old)
    assert_succeeds(feedstock("audit", tree.wheel("manylinux_2_28_x86_64")))


def test_a_damaged_elf_file_is_a_finding_and_never_a_crash(tree):
    path = tree.add()
    whole = path.read_bytes()
    for length in (4, 63, 200, len(whole) // 2, len(whole) - 70):
        path.write_bytes(whole[:length])
        assert "damaged ELF file" in tree.findings()[0]
    choose, section_table = random.Random(0), struct.unpack_from("<Q", whole, 40)[0]
    damaged = 0
    for _ in range(200):
        data = bytearray(whole)
        for place in choose.sample([*range(4, 1200), *range(section_table, len(whole))], 20):
            data[place] = choose.randrange(256)
        path.write_bytes(data)
        damaged += any("damaged ELF file" in finding for finding in tree.findings())
    assert damaged


def cut_in_half(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    return path


def zip_without_metadata(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("notes.txt", "Not a package")
    return path


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda tree: cut_in_half(tree.conda(subdir="linux-64")), "truncated"),
        (lambda tree: cut_in_half(tree.wheel("linux_x86_64")), "truncated"),
        (lambda tree: tree.add("elf.conda"), "not a package"),
        (lambda tree: zip_without_metadata(tree.root / "a.conda"), "not a package"),
        (lambda tree: zip_without_metadata(tree.root / "a.whl"), "no WHEEL file"),
        (lambda tree: tree.conda(subdir="osx-arm64"), "is for osx-arm64"),
        (lambda tree: tree.wheel("win_amd64"), "is for another platform"),
        (lambda tree: tree.root / LIBRARY, "not a .conda or .whl file"),
        (lambda tree: tree.root / "absent.whl", "not a .conda or .whl file"),
    ],
)
def test_a_truncated_or_foreign_file_gets_one_line(tree, make, reason):
    tree.add()
    result = feedstock("audit", make(tree))
    assert_fails(result, reason)
    assert len(result.stdout.splitlines()) == 1


def test_the_aarch64_wheel_of_3_2_2_is_rejected_for_its_x86_libraries():
    result = feedstock("audit", downloads.fetch(AARCH64_WHEEL, cache() / "sources"))
    assert_fails(result, "failed the audit")
    foreign = [line for line in result.stdout.splitlines() if "wrong machine: EM_X86_64" in line]
    names = sorted(line.split("/")[-1].partition(".")[0] for line in foreign)
    assert names == ["libblas", "libgfortran", "liblapack", "libquadmath"]
    assert "error: paddle/base/libpaddle.so: exports its own std::filesystem" in result.stdout


def test_a_conda_file_without_its_end_or_its_payload_is_refused(tmp_path):
    whole = add_package(tmp_path, "whole")
    assert_succeeds(feedstock("audit", whole), "audit: passed")
    cut, hollow = tmp_path / "cut.conda", tmp_path / "hollow.conda"
    cut.write_bytes(whole.read_bytes()[:-100])
    with zipfile.ZipFile(whole) as parts, zipfile.ZipFile(hollow, "w") as copy:
        for name in parts.namelist():
            if not name.startswith("pkg-"):
                copy.writestr(name, parts.read(name))
    assert_fails(feedstock("audit", cut), "truncated or not a package")
    assert_fails(feedstock("audit", hollow), "it has no payload")
    assert_fails(feedstock("audit", add_package(tmp_path, "empty", files={})), "it has no payload")
