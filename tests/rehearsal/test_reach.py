"""The official binary shows what Paddle's .cc files call, and for which dtypes."""

import bisect
import re
import struct

import pytest
from elftools.elf.elffile import ELFFile

from paddle_feedstock import official, tools
from support import output_of

ACTIVATION = "paddle/phi/kernels/impl/activation_impl.h"
# What each float32 kernel must reach. Functors are inlined, so for those it is the file name in
# ActivationImpl's error message, or the call that only the patched function makes.
WITNESSES = {
    **dict.fromkeys(("Exp", "Log", "Sigmoid", "Tanh", "Relu"), ACTIVATION),
    "Sin": "Sleef_sinf1_u35",
    "Cos": "Sleef_cosf1_u35",
    "Pow": "powf",
    "Softmax": "SoftmaxFunctor<phi::CPUContext, float",
    **{"Add": "vsAdd", "Subtract": "vsSub", "Multiply": "vsMul", "Divide": "vsDiv"},
}


class Library:
    def __init__(self):
        (self.path,) = official.venv_python().parents[1].glob("lib/*/*/paddle/libs/libphi_core.so")
        self.objdump = tools.program("rehearsal", "objdump")
        listing = output_of(tools.program("rehearsal", "nm"), "-DC", "--defined-only", self.path)
        self.symbols = {line[19:]: int(line[:16], 16) for line in listing.splitlines()}
        self.names = {address: name for name, address in self.symbols.items()}
        plt = output_of(self.objdump, "-dC", "-j", ".plt", self.path)
        self.stubs = {
            int(a, 16): n for a, n in re.findall(r"^(\w+) <(.*)@plt>:", plt, re.MULTILINE)
        }
        with self.path.open("rb") as stream:
            table = ELFFile(stream).get_section_by_name(".eh_frame_hdr")
            offsets = struct.iter_unpack("<ii", table.data()[12:])
            self.starts = [table["sh_addr"] + start for start, _ in offsets]
        # Code and constants lie at their own addresses in the file.
        self.data = self.path.read_bytes()

    def references(self, start):
        end = self.starts[bisect.bisect(self.starts, start)]
        for use in re.finditer(rb"(?=([\xe8\xe9]|\x8d.)(....))", self.data[start:end], re.DOTALL):
            yield start + use.end(2) + int.from_bytes(use[2], "little", signed=True)

    def reached(self, kernel, depth=4):
        """The names and strings within a few calls of the kernel."""
        prefix = f"void phi::{kernel}Kernel<float, phi::CPUContext>("
        functions = {address for name, address in self.symbols.items() if name.startswith(prefix)}
        starts, found = set(self.starts), set()
        for _ in range(depth):
            targets = {target for function in functions for target in self.references(function)}
            functions = targets & starts
            for target in targets:
                name = self.stubs.get(target) or self.names.get(target)
                found.add(name or self.data[target : target + 99].split(b"\0")[0].decode("latin-1"))
                if name in self.symbols and "<float" in name:
                    functions.add(self.symbols[name])
        return found


@pytest.fixture(scope="module")
def library():
    return Library()


@pytest.mark.parametrize("kernel", WITNESSES)
def test_paddles_kernel_reaches_the_patched_code(library, kernel):
    reached = library.reached(kernel)
    found = {witness for witness in WITNESSES.values() if any(witness in name for name in reached)}
    assert WITNESSES[kernel] in found
    assert not {WITNESSES["Softmax"], "vsDiv"} & found - {WITNESSES[kernel]}


def dtypes(pattern, names):
    return {match.groups() for name in names if (match := re.match(pattern, name))}


def test_the_gate_instantiates_every_dtype_that_paddle_registers(library, riscv, toolchain):
    kernels = "|".join([*WITNESSES, "ElementwisePow"])
    registered = dtypes(rf"void phi::({kernels})Kernel<(.*?), phi::CPUContext>\(", library.symbols)
    probe = output_of(*toolchain.command("nm"), "-C", riscv.source / "build/gate-probe.o")
    names = [line[19:] for line in probe.splitlines()]
    assert len(registered) > 60
    assert dtypes(rf"void phi::probe::({kernels})<(.*?) ?>\(", names) == registered
