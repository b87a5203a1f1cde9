"""A riscv64 toolchain made of Debian's packages, which runs in place on any x86-64 Linux."""

import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from paddle_recipe import elf

from ..fetching import debian
from ..toolbox.storage import once

TRIPLET = "riscv64-linux-gnu"
# Only Debian sid has GCC 15, Python 3.14 and an OpenBLAS whose vector GEMV is right.
# Its Eigen 5 is too new for Paddle, so the headers come from trixie.
COMPILER = ["g++-15-riscv64-linux-gnu"]
TARGET = [
    *("python3.14", "libpython3.14-dev", "python3-numpy", "python3-pil"),
    *("libopenblas0-pthread", "liblapack3", "libblas3", "libblas-dev", "libsleef-dev"),
    *("libgoogle-glog-dev", "libgomp1", "libatomic1"),
]
HEADERS = [
    *("libeigen3-dev", "libgoogle-glog-dev", "libgflags-dev", "libprotobuf-dev", "libdlpack-dev"),
    *("libxxhash-dev", "libutf8proc-dev", "libyaml-cpp-dev", "nlohmann-json3-dev", "libuv1-dev"),
]
# Hardware may fill unused lanes with ones. By default qemu would leave them as they were.
VECTORS = "v=true,vext_spec=v1.0,rvv_ta_all_1s=true,rvv_ma_all_1s=true"
CPUS = {
    "no V": "rv64,v=false,zba=false,zbb=false,zbs=false",
    **{f"VLEN {n}": f"rv64,{VECTORS},vlen={n}" for n in (128, 256, 512)},
}


@dataclass(frozen=True)
class Toolchain:
    root: Path
    qemu: Path

    @property
    def sysroot(self) -> Path:
        return self.root / "target"

    @property
    def libraries(self) -> Path:
        return self.sysroot / "usr/lib" / TRIPLET

    @property
    def headers(self) -> Path:
        """Third parties' headers, for any architecture."""
        return self.root / "headers/usr/include"

    @property
    def glibc(self) -> str:
        versions = re.findall(rb"GLIBC_2\.(\d+)\0", (self.libraries / "libc.so.6").read_bytes())
        return f"2.{max(map(int, versions))}"

    def command(self, name: str) -> list[str | Path]:
        program = self.root / "compiler/usr/bin" / f"{TRIPLET}-{name}"
        if name not in ("gcc", "g++"):
            return [program]
        # This sysroot has only the C library, so the rest must come from the conda environment.
        return [f"{program}-15", f"--sysroot={self.root / 'compiler'}"]

    def emulator(self, cpu: str, blas: str = "openblas", **env: str) -> list[str | Path]:
        """`cpu` is a name in CPUS, or qemu's own words."""
        folders = ["openblas-pthread"] if blas == "openblas" else ["blas", "lapack"]
        path = ":".join(str(self.libraries / folder) for folder in folders)
        settings = {"LD_LIBRARY_PATH": path, "OPENBLAS_NUM_THREADS": "1", **env}
        return [
            *(self.qemu, "-L", self.sysroot, "-cpu", CPUS.get(cpu, cpu)),
            *("-U", "OPENBLAS_CORETYPE"),
            *(word for name, value in settings.items() for word in ("-E", f"{name}={value}")),
        ]


def write_launcher(path: Path, *command: str | Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    path.chmod(0o755)


def run_in_place(root: Path) -> None:
    """Start the compiler's programs on the glibc unpacked with them. The host's may be too old."""
    libraries = root / "usr/lib/x86_64-linux-gnu"
    loader = (libraries / "ld-linux-x86-64.so.2", "--library-path", libraries)
    for path in (*root.glob(f"usr/bin/{TRIPLET}-*"), *root.glob("usr/libexec/gcc-cross/*/*/*")):
        if not path.is_symlink() and elf.is_elf(path) and ".so" not in path.name:
            program = path.rename(f"{path}.elf")
            write_launcher(path, *loader, "--argv0", path, program)


def install(root: Path) -> None:
    debian.unpack(root / "compiler", "sid", "amd64", COMPILER)
    debian.unpack(root / "target", "sid", "riscv64", TARGET)
    debian.unpack(root / "headers", "trixie", "amd64", HEADERS, alone=True)
    run_in_place(root / "compiler")
    (root / "target/lib").symlink_to("usr/lib")
    shutil.rmtree(root / "headers/usr/lib")


def get() -> Toolchain:
    return Toolchain(
        once("toolchain", (COMPILER, TARGET, HEADERS), install), debian.qemu("riscv64")
    )
