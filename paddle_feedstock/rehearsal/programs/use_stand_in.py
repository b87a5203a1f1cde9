"""Check the stand-in's QR and SVD. The Python of its own environment runs this."""

import importlib
import math
import platform
import sys
from array import array
from collections.abc import Sequence
from pathlib import Path

# The package's Python files are Paddle's own, and need the real library.
sys.path.append(f"{sys.prefix}/lib/python3.{sys.version_info.minor}/site-packages/paddle/base")
libpaddle = importlib.import_module("libpaddle")


def dot(left: Sequence[float], right: Sequence[float]) -> float:
    return sum(a * b for a, b in zip(left, right, strict=True))


def main() -> None:
    rows, columns = 12, 7
    values = [float((index * index) % 17) for index in range(rows * columns)]
    q, r, singular = array("d", values), array("d", [0] * columns**2), array("d", [0] * columns)
    libpaddle.qr(rows, columns, q, r)
    libpaddle.singular_values(rows, columns, array("d", values), singular)
    # Nothing else has loaded LAPACK, so only the package's rpath can have found this.
    assert f"{sys.prefix}/lib/libopenblas" in Path("/proc/self/maps").read_text()
    assert libpaddle.__doc__ == platform.machine(), "the generator ran as another machine's program"

    for i in range(rows):
        for j in range(columns):
            product = dot(q[i * columns : (i + 1) * columns], r[j::columns])
            assert math.isclose(product, values[i * columns + j], abs_tol=1e-9)
    for i in range(columns):
        for j in range(columns):
            assert math.isclose(dot(q[i::columns], q[j::columns]), i == j, abs_tol=1e-9)
    # The singular values have the matrix's norm, and R's determinant as their product.
    assert math.isclose(math.hypot(*singular), math.hypot(*values))
    assert math.isclose(math.prod(singular), math.prod(r[:: columns + 1]))
    print(f"QR and SVD on {platform.machine()}, Python {platform.python_version()}")


main()
