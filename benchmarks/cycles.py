"""Cycles of the inner loops, as llvm-mca models the code that GCC 14 and 15 make of them.

Instruction counts hide the stalls of an in-order core. The model shows them, but has no caches.
"""

import re
import subprocess
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from paddle_feedstock.commands.measurement import Result
from paddle_feedstock.fetching import tools
from paddle_feedstock.toolbox.messages import Failure
from paddle_feedstock.toolbox.processes import Command, run

from . import cross_builds

UNIT = "Modelled cycles are for one register's arithmetic. Their baseline is the core's peak."
GCC_VERSIONS = (14, 15)
ITERATIONS = 50
ARCHITECTURES = {
    "riscv64": ["-mtriple=riscv64", "-mattr=+v,+zfh,+zvfh"],
    "aarch64": ["-mtriple=aarch64"],
}
# The fewest cycles that each core needs for one register's multiply-add. The N1 stands for the
# Cortex-A76, whose own model gives the same figure for every loop.
CORES = {"riscv64": {"spacemit-x60": 1.0}, "aarch64": {"neoverse-n1": 0.5, "cortex-a55": 1.0}}
ARITHMETIC = re.compile(r"vf(n?m(acc|add|sac|sub)|add|sub|mul)\.v|f(ml[as]|add|sub|mul)\s+v")
OBJECTS = {"float32": "vector_loops", "float16": "float16_loops"}
BRANCH = re.compile(r"(.*\s)0x([0-9a-f]+) <.*")


class Loop(NamedTuple):
    # A pattern for the name of the function that holds it.
    function: str
    # How many registers RVV joins into each of its vectors.
    lmul: int = 1
    precision: str = "float32"
    # The arithmetic that the method needs, where the loop spends more to save on copies.
    needed: int = 0


def product(rows: int, vectors: int, lmul: int = 1) -> Loop:
    return Loop(rf"MultiplyTiles<.*, {lmul.bit_length() - 1}>, {rows}, {vectors}, 0,", lmul)


def sliding(lmul: int) -> dict[str, Loop]:
    return {
        **{f"depthwise {n}x{n}": Loop(f"DepthwiseStrip<{n}, 1, false", lmul) for n in (3, 5)},
        "Winograd's input": Loop("WinogradInputAt<false", lmul, needed=12),
        "Winograd's output": Loop("WinogradOutput", lmul),
        "Winograd's weights": Loop("WinogradWeights", lmul * lmul),
    }


# In float32 the X60's registers hold 8 channels, and NEON's 4.
LOOPS = {
    "riscv64": {
        "product of 32 channels": product(7, 1, lmul=4),
        "product of 24 channels": product(7, 3),
        "product of 16 channels": product(7, 1, lmul=2),
        "product of 64 channels in float16": product(7, 1, lmul=4)._replace(precision="float16"),
        **sliding(lmul=2),
    },
    "aarch64": {
        "product of 8 channels": product(8, 2),
        "product of 12 channels": product(6, 3),
        "product of 16 channels in float16": product(8, 2)._replace(precision="float16"),
        **sliding(lmul=1),
    },
}


def llvm(program: str) -> Path:
    return tools.environment("llvm", ["llvm-tools 22.*"]) / "bin" / program


@cache
def functions(machine: str, gcc: int, precision: str) -> dict[str, list[tuple[int, str]]]:
    """Each function of the vector loops, as its instructions and their addresses."""
    folder = cross_builds.build(OBJECTS[precision], machine, gcc).parent
    (code,) = folder.glob(f"CMakeFiles/{OBJECTS[precision]}.dir/**/*.o")
    listing = run([llvm("llvm-objdump"), "-dC", "--no-show-raw-insn", code])
    found: dict[str, list[tuple[int, str]]] = {}
    for line in listing.splitlines():
        # RISC-V's objects keep their local labels, which start with a dot.
        if header := re.fullmatch(r"[0-9a-f]+ <([^.].*)>:", line):
            body = found.setdefault(header[1], [])
        elif instruction := re.fullmatch(r"\s+([0-9a-f]+):\s+(.*)", line):
            body.append((int(instruction[1], 16), instruction[2].partition("//")[0].strip()))
    return found


def innermost_loops(body: list[tuple[int, str]]) -> Iterator[list[str]]:
    """The runs of instructions whose only branch is the last one, back to their start."""
    last_branch = -1
    for address, text in body:
        if branch := BRANCH.fullmatch(text):
            start = int(branch[2], 16)
            if last_branch < start <= address:
                yield [*(line for at, line in body if start <= at < address), f"{branch[1]}0"]
            last_branch = address


def arithmetic(loop: list[str]) -> int:
    return sum(bool(ARITHMETIC.match(line)) for line in loop)


def modelled(machine: str, core: str, loop: Loop, gcc: int) -> float:
    """Cycles for each register's arithmetic, in the function's loop that has the most."""
    bodies = [
        b
        for name, b in functions(machine, gcc, loop.precision).items()
        if re.search(loop.function, name)
    ]
    candidates = [lines for body in bodies for lines in innermost_loops(body)]
    if not any(map(arithmetic, candidates)):
        raise Failure(f"GCC {gcc} left no loop of arithmetic in {loop.function}")
    lines = max(candidates, key=arithmetic)
    vector_type = [
        f"# LLVM-MCA-RISCV-SEW E{loop.precision[-2:]}",
        f"# LLVM-MCA-RISCV-LMUL M{loop.lmul}",
    ]
    source = "\n".join([*(vector_type if machine == "riscv64" else []), *lines, ""])
    options = [*ARCHITECTURES[machine], f"-mcpu={core}"]

    def cycles(iterations: int) -> int:
        command: Command = [llvm("llvm-mca"), *options, f"-iterations={iterations}"]
        report = subprocess.check_output(command, input=source, text=True)
        return int(re.findall(r"Total Cycles:\s+(\d+)", report)[0])

    # The difference leaves out the filling of the pipeline.
    return (
        (cycles(2 * ITERATIONS) - cycles(ITERATIONS))
        / ITERATIONS
        / (loop.needed or arithmetic(lines))
        / loop.lmul
    )


def against_floor(machine: str, core: str, loop: Loop, name: str) -> Result:
    """The baseline is the core's peak, so the speedup is the share of it that the loop reaches."""
    cycles = {f"GCC {gcc}": modelled(machine, core, loop, gcc) for gcc in GCC_VERSIONS}
    return Result(name, CORES[machine][core], max(cycles.values()), cycles)


def cases(machine: str) -> dict[str, Callable[[str], Result]]:
    return {
        f"modelled cycles, {core}, {label}": partial(against_floor, machine, core, loop)
        for core in CORES[machine]
        for label, loop in LOOPS[machine].items()
    }
