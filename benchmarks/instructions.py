"""Count the guest instructions between a program's markers, from qemu's trace."""

import re
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from paddle_feedstock.system import Failure

MARKER = re.compile(rb"slti +zero,zero,1234")
WHOLE_REGISTERS = re.compile(rb"v(?:l|s|mv)([1248])r")


class Count(NamedTuple):
    instructions: int
    # Each vector instruction counts once for every register of its group.
    weighted: int


def weight(mnemonic: bytes, lmul: int) -> int:
    if whole := WHOLE_REGISTERS.match(mnemonic):
        return int(whole[1])
    return lmul if mnemonic.startswith(b"v") and not mnemonic.startswith(b"vset") else 1


def measure_block(listing: list[bytes], trace: bytes) -> Count:
    """qemu ends a block at each vsetvl, and keeps log2(LMUL) in bits 7 to 9 of its flags."""
    exponent = int(trace.split(b"/")[2], 16) >> 7 & 7
    lmul = 2**exponent if exponent < 4 else 1
    return Count(len(listing), sum(weight(line.split()[2], lmul) for line in listing))


def between_markers(log: Iterable[bytes]) -> Iterator[Count]:
    """A block is listed once, just before the first of the lines that trace its runs."""
    blocks: dict[bytes, Count] = {}
    markers: set[bytes] = set()
    listing: list[bytes] = []
    runs: Counter[bytes] | None = None
    for line in log:
        if line.startswith(b"0x"):
            listing.append(line)
        elif line.startswith(b"Trace"):
            if listing:
                blocks[line] = measure_block(listing, line)
                markers.update([line] if any(map(MARKER.search, listing)) else [])
                listing = []
            if line in markers:
                if runs is not None:
                    yield Count(*(sum(blocks[b][i] * n for b, n in runs.items()) for i in (0, 1)))
                runs = Counter() if runs is None else None
            elif runs is not None:
                runs[line] += 1


def count(emulator: list[str | Path], *program: str | Path) -> dict[str, Count]:
    """The program prints a name for each pair of markers."""
    command = [*emulator, "-d", "in_asm,exec,nochain", *program]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        counts = list(between_markers(process.stderr or ()))
        names = process.communicate()[0].decode().splitlines()
    if process.returncode:
        raise Failure(f"{program[0]} exited with status {process.returncode}. Run --rehearse.")
    return dict(zip(names, counts, strict=True))
