"""A stand-in for conda-forge's riscv64 packages, made from the Debian toolchain."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from conda_package_handling import api as conda_package

from .. import channel, tools
from ..system import once, run, sha256
from .toolchain import TRIPLET, Toolchain, write_launcher

HERE = Path(__file__).parent
HOST = "riscv64-conda-linux-gnu"
PYTHON = "python3.14"
# Whatever is built with the stand-in compiler depends on this, which no real channel has.
MARKER = "rehearsal-not-paddle"
# Required of host, and never imported on riscv64 by the stand-in.
EMPTY = {
    "pillow": "12",
    "protobuf": "6",
    "pyyaml": "6",
    "markupsafe": "3",
    "zlib": "1",
    MARKER: "1",
}


class Builder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @contextmanager
    def package(
        self,
        name: str,
        version: str,
        build: str = "0",
        subdir: str = "linux-riscv64",
        depends: Sequence[str] = (),
        exports: dict[str, list[str]] | None = None,
    ) -> Iterator[Path]:
        root = self.folder / "staging"
        (root / "info").mkdir(parents=True)
        yield root
        files = [path for path in root.rglob("*") if path.is_symlink() or path.is_file()]
        paths = [
            {
                "_path": str(path.relative_to(root)),
                "path_type": "softlink" if path.is_symlink() else "hardlink",
            }
            for path in files
        ]
        identity = {"name": name, "version": version, "build": build, "build_number": 0}
        metadata = {
            "index": {**identity, "subdir": subdir, "depends": list(depends)},
            "paths": {"paths": paths, "paths_version": 1},
            "run_exports": exports or {},
        }
        for file, content in metadata.items():
            (root / "info" / f"{file}.json").write_text(json.dumps(content))
        names = [entry["_path"] for entry in paths] + [f"info/{file}.json" for file in metadata]
        (self.folder / subdir).mkdir(exist_ok=True)
        archive = f"{name}-{version}-{build}.conda"
        conda_package.create(
            str(root),
            names,
            archive,
            str(self.folder / subdir),
            compression_tuple=(".tar.zst", "zstd", "zstd:compression-level=1"),
        )
        shutil.rmtree(root)


def put(root: Path, name: str, source: Path, *links: str) -> None:
    target = root / name
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(
            source, target, ignore=shutil.ignore_patterns("tests", "config-3*", "sitecustomize.py")
        )
    else:
        shutil.copy(source, target)
    for link in links:
        target.with_name(link).symlink_to(target.name)


def patchelf(*arguments: str | Path) -> None:
    run([tools.program("rehearsal", "patchelf"), *arguments])


def add_build_tools(builder: Builder, toolchain: Toolchain) -> None:
    activation = "etc/conda/activate.d"
    glibc = toolchain.glibc
    with builder.package(
        "sysroot_linux-riscv64",
        glibc,
        subdir="linux-64",
        exports={"strong": [f"__glibc >={glibc}"]},
    ) as root:
        shutil.copytree(
            toolchain.libraries,
            root / HOST / "sysroot/lib" / TRIPLET,
            ignore=lambda folder, names: [
                n for n in names if ".so." not in n or not (Path(folder) / n).exists()
            ],
        )
        put(
            root,
            f"{HOST}/sysroot/lib/ld-linux-riscv64-lp64d.so.1",
            toolchain.libraries / "ld-linux-riscv64-lp64d.so.1",
        )
    with builder.package(
        "gcc_linux-riscv64", "15.0", subdir="linux-64", exports={"strong": ["libgcc", MARKER]}
    ) as root:
        put(root, f"{activation}/compiler.sh", HERE / "compiler-activation.sh")
        for name in ("gcc", "g++", "ar", "ranlib", "nm", "strip"):
            write_launcher(root / "bin" / f"{HOST}-{name}", *toolchain.command(name))
    with builder.package(
        "gxx_linux-riscv64", "15.0", subdir="linux-64", exports={"strong": ["libstdcxx"]}
    ):
        pass
    with builder.package("cross-python_linux-riscv64", "3.14", subdir="linux-64") as root:
        put(root, f"{activation}/cross-python.sh", HERE / "cross-python-activation.sh")


def add_python(builder: Builder, toolchain: Toolchain) -> None:
    usr = toolchain.sysroot / "usr"
    site = f"lib/{PYTHON}/site-packages"
    with builder.package(
        "python", "3.14.0", "0_cp314", exports={"weak": ["python_abi 3.14.* *_cp314"]}
    ) as root:
        put(root, f"bin/{PYTHON}", usr / "bin" / PYTHON, "python")
        put(root, f"lib/{PYTHON}", usr / "lib" / PYTHON)
        put(root, f"include/{PYTHON}", usr / "include" / PYTHON)
        put(root, f"include/{PYTHON}/pyconfig.h", usr / "include" / TRIPLET / PYTHON / "pyconfig.h")
        # Debian's Python looks in dist-packages.
        (root / "lib" / PYTHON / "sitecustomize.py").write_text(
            f"import site, sys\nsite.addsitedir(sys.prefix + '/{site}')\n"
        )
    with builder.package("numpy", "2.4", depends=["python", "libblas", "liblapack"]) as root:
        put(root, f"{site}/numpy", usr / "lib/python3/dist-packages/numpy")
        for module in (root / site).glob("numpy/*/*.so"):
            patchelf("--set-rpath", "$ORIGIN/../../../..", module)


def add_libraries(builder: Builder, toolchain: Toolchain) -> None:
    """As on conda-forge, builds get the netlib variant and users get OpenBLAS."""
    lib, include = toolchain.libraries, toolchain.sysroot / "usr/include" / TRIPLET
    for name, source in {
        "blas": "blas/libblas",
        "cblas": "blas/libblas",
        "lapack": "lapack/liblapack",
    }.items():
        soname, exports = f"lib{name}.so.3", {"weak": [f"lib{name} >=3.9"]}
        with builder.package(f"lib{name}", "3.9.0", "0_netlib", exports=exports) as root:
            put(root, f"lib/{soname}", lib / f"{source}.so.3", f"lib{name}.so")
            patchelf("--set-soname", soname, root / "lib" / soname)
            if name == "cblas":
                put(root, "include/cblas.h", include / "cblas-netlib.h")
                put(root, "include/cblas_mangling.h", include / "cblas_mangling.h")
        with builder.package(f"lib{name}", "3.11.0", "0_openblas", depends=["libopenblas"]) as root:
            (root / "lib").mkdir()
            (root / "lib" / soname).symlink_to("libopenblas.so.0")
    with builder.package("libopenblas", "0.3.34") as root:
        put(root, "lib/libopenblas.so.0", lib / "openblas-pthread/libopenblas.so.0")
    with builder.package("sleef", "3.9.0", exports={"weak": ["sleef >=3.9"]}) as root:
        put(root, "lib/libsleef.so.3", lib / "libsleef.so.3", "libsleef.so")
        put(root, "include/sleef.h", include / "sleef.h")
    for name, library in {"libgcc": "libgcc_s.so.1", "libstdcxx": "libstdc++.so.6"}.items():
        with builder.package(name, "15.0") as root:
            put(root, f"lib/{library}", lib / library)
    for name, version in EMPTY.items():
        with builder.package(name, version):
            pass


def stand_in_channel(toolchain: Toolchain) -> str:
    def fill(folder: Path) -> None:
        for add in (add_build_tools, add_python, add_libraries):
            add(Builder(folder), toolchain)
        channel.index(folder)

    inputs = [sha256(path) for path in (Path(__file__), *sorted(HERE.glob("*.sh")))]
    return once("stand-in-channel", (toolchain, inputs), fill).as_uri()
