"""Check Paddle's linear algebra with einsum, which uses no BLAS. Print the libraries in use."""

import re
from pathlib import Path

import numpy as np
import paddle
from paddle import linalg

SIZE = 150


def product(a, b):
    return np.einsum("ik,kj", np.asarray(a), np.asarray(b))


def check(actual, expected):
    tolerance = 1e4 * np.finfo(dtype).eps * np.abs(np.asarray(expected)).max()
    np.testing.assert_allclose(np.asarray(actual), np.asarray(expected), atol=tolerance, rtol=0)


for dtype in ("float32", "float64"):
    random = np.random.default_rng(0)
    a = (random.standard_normal((SIZE, SIZE)) + 30 * np.eye(SIZE)).astype(dtype)
    b = random.standard_normal((SIZE, 3)).astype(dtype)
    positive = product(a, a.T)
    x, y, symmetric = map(paddle.to_tensor, (a, b, positive))

    check(x @ x.T, positive)
    check(product(*linalg.qr(x)), a)
    u, s, vh = linalg.svd(x)
    check(product(u * s, vh), a)
    for decompose, matrix in ((linalg.eigh, symmetric), (linalg.eig, x)):
        values, vectors = (part.numpy() for part in decompose(matrix))
        check(product(matrix, vectors), vectors * values)
    for driver in ("gels", "gelsy", "gelsd", "gelss"):
        check(product(a, linalg.lstsq(x, y, driver=driver)[0]), b)
    check(product(a, linalg.solve(x, y)), b)
    check(product(a, linalg.lu_solve(y, *linalg.lu(x))), b)
    check(product(positive, linalg.cholesky_solve(y, linalg.cholesky(symmetric))), b)

print(
    sorted(set(re.findall(r"lib(?:openblas|mkl_rt|lapack)", Path("/proc/self/maps").read_text())))
)
print("done")
