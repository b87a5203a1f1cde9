"""The environment's BLAS gives right answers. Vector builds of OpenBLAS have not always.

Needs only numpy: `python test_blas.py` checks any environment.
"""

import ctypes
import itertools
import sys

import numpy as np

CBLAS = ctypes.CDLL(f"{sys.prefix}/lib/libcblas.so.3")
ROW_MAJOR, NO_TRANSPOSE, TRANSPOSE, LOWER, NON_UNIT, LEFT = 101, 111, 112, 122, 131, 141
DTYPES = {"s": np.float32, "d": np.float64, "c": np.complex64, "z": np.complex128}
CURE = "On riscv64, set OPENBLAS_CORETYPE=riscv64_generic, or install 'libblas=*=*netlib'."
SIZE = 37
RANDOM = np.random.default_rng(0)


def call(kind, routine, *arguments):
    def convert(value):
        if isinstance(value, float) and kind in "sd":
            return (ctypes.c_float if kind == "s" else ctypes.c_double)(value)
        if isinstance(value, float):
            return np.array(value, DTYPES[kind]).ctypes
        return value.ctypes if isinstance(value, np.ndarray) else value

    getattr(CBLAS, f"cblas_{kind}{routine}")(ROW_MAJOR, *map(convert, arguments))


def random(kind, *shape):
    values = RANDOM.standard_normal(shape)
    return (values + 1j * values[::-1] if kind in "cz" else values).astype(DTYPES[kind])


def wrong_routines(kind, transpose):
    n = SIZE
    a, b, x = random(kind, n, n), random(kind, n, n), random(kind, n)
    lower = np.tril(a) + n * np.eye(n, dtype=a.dtype)
    # Paddle passes fresh memory with beta 0, so what it held must not matter.
    c, y, solved = np.full_like(b, np.nan), np.full_like(x, np.nan), b.copy()
    call(kind, "gemm", transpose, NO_TRANSPOSE, n, n, n, 1.0, a, n, b, n, 0.0, c, n)
    call(kind, "gemv", transpose, n, n, 1.0, a, n, x, 1, 0.0, y, 1)
    call(kind, "trsm", LEFT, LOWER, transpose, NON_UNIT, n, n, 1.0, lower, n, solved, n)
    # einsum uses no BLAS.
    product = "ki,k...->i..." if transpose == TRANSPOSE else "ik,k...->i..."
    results = {
        "gemm": (c, np.einsum(product, a, b)),
        "gemv": (y, np.einsum(product, a, x)),
        "trsm": (np.einsum(product, lower, solved), b),
    }
    return {kind + name for name, pair in results.items() if not np.allclose(*pair, atol=1e-3)}


def test_gemm_gemv_and_trsm():
    cases = itertools.product(DTYPES, (NO_TRANSPOSE, TRANSPOSE))
    wrong = sorted(set().union(*itertools.starmap(wrong_routines, cases)))
    assert not wrong, f"This BLAS is wrong in {', '.join(wrong)}. {CURE}"


if __name__ == "__main__":
    try:
        test_gemm_gemv_and_trsm()
    except AssertionError as error:
        sys.exit(str(error))
    print("This BLAS is right.")
