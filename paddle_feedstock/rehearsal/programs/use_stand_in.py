"""Run by the installed stand-in's own Python."""

import importlib
import platform
import sys
from array import array
from pathlib import Path

# The package's Python files are Paddle's own, and need the real library.
sys.path.append(f"{sys.prefix}/lib/python3.{sys.version_info.minor}/site-packages/paddle/base")
libpaddle = importlib.import_module("libpaddle")


def main() -> None:
    rows, columns = 12, 7
    values = [float((index * index) % 17) for index in range(rows * columns)]
    q, r, singular = array("d", values), array("d", [0] * columns**2), array("d", [0] * columns)
    libpaddle.qr(rows, columns, q, r)
    libpaddle.singular_values(rows, columns, array("d", values), singular)
    # numpy is not loaded yet, so only the package's rpath can have found this.
    assert f"{sys.prefix}/lib/libopenblas" in Path("/proc/self/maps").read_text()
    assert libpaddle.__doc__ == platform.machine(), "the generator ran as another machine's program"

    import numpy as np

    matrix = np.array(values).reshape(rows, columns)
    q_matrix = np.array(q).reshape(rows, columns)
    assert np.allclose(q_matrix @ np.reshape(r, (columns, columns)), matrix)
    assert np.allclose(q_matrix.T @ q_matrix, np.eye(columns))
    assert np.allclose(singular, np.linalg.svd(matrix, compute_uv=False))
    print(f"QR and SVD on {platform.machine()}, Python {platform.python_version()}")


main()
