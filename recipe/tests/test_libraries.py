"""Paddle's libraries use the environment's."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

LIBS = Path(find_spec("paddle").origin).parent / "libs"

# numpy would load LAPACK first, so this calls Paddle's loader without importing either.
FIND_LAPACK = """
import ctypes, sys
loader = ctypes.CDLL(sys.argv[1])._ZN3phi7dynload18GetLAPACKDsoHandleEv
loader.restype = ctypes.c_void_p
lapack = ctypes.CDLL(None, handle=loader())
found = (ctypes.c_char_p * 4)()
ctypes.CDLL("libdl.so.2").dladdr(lapack.dgesdd_, found)
print(found[0].decode())
"""


def test_own_rpath_reaches_the_environments_lapack():
    command = [sys.executable, "-c", FIND_LAPACK, LIBS / "libphi_core.so"]
    opened = subprocess.check_output(command, text=True).strip()
    # The loader keeps the path as the rpath spelled it. Python's own rpath starts in bin/.
    assert opened.startswith(str(LIBS))
    assert Path(opened).resolve().parent == Path(sys.prefix).resolve() / "lib"


def test_no_runtime_is_bundled():
    names = [path.name for path in LIBS.iterdir()]
    assert "libphi_core.so" in names
    for runtime in ("lapack", "blas", "gfortran", "quadmath", "omp"):
        assert not [name for name in names if runtime in name]
