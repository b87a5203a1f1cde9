"""Keep OpenBLAS off its vector kernels on a RISC-V CPU whose vectors are wider than 256 bits.

There, GEMM, TRSM and so SVD of OpenBLAS 0.3.34 are wrong. This has not been reported upstream.
OpenBLAS reads its variable once, as numpy or Paddle loads it.
"""

import ctypes
import os
from pathlib import Path

PROBE = Path(__file__).parent.with_name("libpaddle_vector_bits.so")
WIDEST_RIGHT_VECTORS = 256


def avoid_wide_vectors() -> None:
    if os.environ.get("OPENBLAS_CORETYPE") or os.environ.get("PADDLE_FIXES") == "0":
        return
    try:
        probe = ctypes.CDLL(str(PROBE))
    except OSError:
        # In a cross build, the build machine's Python only pretends to be on RISC-V.
        return
    if probe.paddle_vector_bits() > WIDEST_RIGHT_VECTORS:
        os.environ["OPENBLAS_CORETYPE"] = "riscv64_generic"
