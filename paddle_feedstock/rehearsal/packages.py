"""Local channels with stand-ins for the conda-forge packages that a cross build needs.

For riscv64, Debian's files stand in for the whole platform. For aarch64 the compiler, sysroot,
Python and numpy are conda-forge's own, and only a few libraries stand in.
"""

import json
import re
import shutil
import sys
from pathlib import Path

from paddle_recipe import platforms

from ..building import indexing
from ..fetching import debian, tools
from ..toolbox.processes import run
from ..toolbox.storage import once, sha256
from .archives import Builder, patchelf, put
from .toolchain import TRIPLET, Toolchain, write_launcher

HERE = Path(__file__).parent
HOST = "riscv64-conda-linux-gnu"
PYTHON = "python3.14"
ACTIVATION = "etc/conda/activate.d"
CROSSENV = "crossenv==1.6.2"
# Whatever links the stand-in BLAS depends on this package, which no real channel has.
MARKER = "rehearsal-not-paddle"
# On riscv64 these are conda-forge's x86-64 packages, without their compiled modules.
PYTHON_PACKAGES = ("protobuf",)
AARCH64_LIBRARIES = ("libblas3", "libblas-dev", "liblapack3")


def version_in_name(library: Path) -> str:
    """Debian sid moves on, and the recipe's pins must meet the version that is really there."""
    (version,) = re.findall(r"\d+\.\d+\.\d+", library.resolve().name)
    return str(version)


def add_compilers(builder: Builder, toolchain: Toolchain) -> None:
    glibc = toolchain.glibc
    with builder.package(
        "sysroot_linux-riscv64",
        glibc,
        for_build=True,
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
        "gcc_linux-riscv64", "15.0", for_build=True, exports={"strong": ["libgcc"]}
    ) as root:
        put(root, f"{ACTIVATION}/compiler.sh", HERE / "compiler-activation.sh")
        for name in ("gcc", "g++", "ar", "ranlib", "nm", "strip"):
            write_launcher(root / "bin" / f"{HOST}-{name}", *toolchain.command(name))
    with builder.package(
        "gxx_linux-riscv64",
        "15.0",
        for_build=True,
        depends=["gcc_linux-riscv64"],
        exports={"strong": ["libgcc", "libstdcxx"]},
    ):
        pass


def add_cross_python(builder: Builder, version: str) -> None:
    """Like conda-forge's cross-python, this is crossenv and an activation script."""
    name = f"cross-python_{builder.subdir}"
    with builder.package(name, version, for_build=True, depends=["rsync"]) as root:
        put(root, f"{ACTIVATION}/cross-python.sh", HERE / "cross-python-activation.sh")
        site = root / f"lib/python{version}/site-packages"
        pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--no-user"]
        run([*pip, "--target", site, CROSSENV], env={"PIP_REQUIRE_VIRTUALENV": "0"})


def add_python(builder: Builder, toolchain: Toolchain) -> None:
    usr = toolchain.sysroot / "usr"
    site = f"lib/{PYTHON}/site-packages"
    header = (usr / "include" / PYTHON / "patchlevel.h").read_text()
    (release,) = re.findall(r'PY_VERSION +"(\d+\.\d+\.\d+)', header)
    with builder.package(
        "python", release, "0_cp314", exports={"weak": ["python_abi 3.14.* *_cp314"]}
    ) as root:
        put(root, f"bin/{PYTHON}", usr / "bin" / PYTHON, "python")
        put(root, f"lib/{PYTHON}", usr / "lib" / PYTHON)
        put(root, f"include/{PYTHON}", usr / "include" / PYTHON)
        put(root, f"include/{PYTHON}/pyconfig.h", usr / "include" / TRIPLET / PYTHON / "pyconfig.h")
        # Debian's Python looks in dist-packages.
        (root / "lib" / PYTHON / "sitecustomize.py").write_text(
            f"import site, sys\nsite.addsitedir(sys.prefix + '/{site}')\n"
        )
    (metadata,) = usr.glob("lib/python3/dist-packages/numpy-*.dist-info")
    version = metadata.stem.removeprefix("numpy-")
    with builder.package("numpy", version, depends=["python", "libblas", "liblapack"]) as root:
        put(root, f"{site}/numpy", metadata.with_name("numpy"))
        put(root, f"{site}/{metadata.name}", metadata)
        for module in (root / site).glob("numpy/*/*.so"):
            patchelf("--set-rpath", "$ORIGIN/../../../..", module)
    (metadata,) = usr.glob("lib/python3/dist-packages/pillow-*-info")
    with builder.package("pillow", metadata.stem.split("-")[1], depends=["python"]) as root:
        put(root, f"{site}/PIL", metadata.with_name("PIL"))
        put(root, f"{site}/{metadata.name}", metadata)


def add_python_packages(builder: Builder) -> None:
    native = tools.environment("python-packages", ["python=3.14", *PYTHON_PACKAGES])
    for name in PYTHON_PACKAGES:
        record = json.loads(next(native.glob(f"conda-meta/{name}-[0-9]*.json")).read_bytes())
        with builder.package(name, record["version"], depends=["python"]) as root:
            for file in record["files"]:
                if not file.endswith((".so", ".pyc")):
                    put(root, file, native / file)


def add_libraries(builder: Builder, usr: Path, triplet: str) -> None:
    """As on conda-forge, a build gets the netlib BLAS and a user gets OpenBLAS."""
    lib, include = usr / "lib" / triplet, usr / "include" / triplet
    for name, source in {
        "blas": "blas/libblas",
        "cblas": "blas/libblas",
        "lapack": "lapack/liblapack",
    }.items():
        soname, exports = f"lib{name}.so.3", {"weak": [f"lib{name} >=3.9", MARKER]}
        with builder.package(f"lib{name}", "3.9.0", "0_netlib", exports=exports) as root:
            put(root, f"lib/{soname}", lib / f"{source}.so.3", f"lib{name}.so")
            patchelf("--set-soname", soname, root / "lib" / soname)
            if name == "cblas":
                put(root, "include/cblas.h", include / "cblas-netlib.h")
                put(root, "include/cblas_mangling.h", include / "cblas_mangling.h")
        # The solver takes all builds of a name from one channel, so these links must be here too.
        with builder.package(f"lib{name}", "3.11.0", "0_openblas", depends=["libopenblas"]) as root:
            (root / "lib").mkdir()
            (root / "lib" / soname).symlink_to("libopenblas.so.0")
    with builder.package(MARKER, "1"):
        pass


def add_sleef(builder: Builder, usr: Path) -> None:
    lib, include = usr / "lib" / TRIPLET, usr / "include" / TRIPLET
    sleef = version_in_name(lib / "libsleef.so.3")
    with builder.package("sleef", sleef, exports={"weak": [f"sleef >={sleef}"]}) as root:
        put(root, "lib/libsleef.so.3", lib / "libsleef.so.3", "libsleef.so")
        put(root, "include/sleef.h", include / "sleef.h")


def add_riscv64(builder: Builder, toolchain: Toolchain) -> None:
    add_compilers(builder, toolchain)
    add_cross_python(builder, "3.14")
    add_python(builder, toolchain)
    add_python_packages(builder)
    add_libraries(builder, toolchain.sysroot / "usr", TRIPLET)
    add_sleef(builder, toolchain.sysroot / "usr")
    openblas = "openblas-pthread/libopenblas.so.0"
    for name, version, *libraries in (
        ("libopenblas", version_in_name(toolchain.libraries / openblas), openblas),
        ("libgcc", "15.0", "libgcc_s.so.1", "libgomp.so.1"),
        ("libgfortran5", "15.0", "libgfortran.so.5"),
        ("libstdcxx", "15.0", "libstdc++.so.6"),
    ):
        with builder.package(name, version) as root:
            for library in libraries:
                put(root, f"lib/{Path(library).name}", toolchain.libraries / library)
    # Only the vendored protobuf reads it, and the stand-in tree has none.
    with builder.package("zlib", "1"):
        pass


def add_aarch64(builder: Builder, toolchain: Toolchain) -> None:
    add_cross_python(builder, "3.13")
    root = once(
        "aarch64-libraries",
        AARCH64_LIBRARIES,
        lambda to: debian.unpack(to, "trixie", "arm64", AARCH64_LIBRARIES, alone=True),
    )
    add_libraries(builder, root / "usr", "aarch64-linux-gnu")
    # setup.py only looks for its name in the output of `pip freeze`, and the early test imports it.
    with builder.package("safetensors", "0.6.2", depends=["python"]) as root:
        metadata = root / "lib/python3.13/site-packages/safetensors-0.6.2.dist-info/METADATA"
        metadata.parent.mkdir(parents=True)
        metadata.parent.with_name("safetensors.py").touch()
        metadata.write_text("Metadata-Version: 2.1\nName: safetensors\nVersion: 0.6.2\n")


def stand_in_channel(toolchain: Toolchain, subdir: str = platforms.RISCV64.subdir) -> str:
    def fill(folder: Path) -> None:
        add = add_riscv64 if subdir == platforms.RISCV64.subdir else add_aarch64
        add(Builder(folder, subdir), toolchain)
        indexing.index(folder)

    scripts = (Path(__file__), HERE / "archives.py", *sorted(HERE.glob("*.sh")))
    inputs = (toolchain, subdir, [sha256(path) for path in scripts])
    return once("stand-in-channel", inputs, fill).as_uri()
