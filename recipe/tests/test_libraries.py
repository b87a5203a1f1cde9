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
    for runtime in ("lapack", "blas", "gfortran", "quadmath", "omp", "tbb"):
        assert not [name for name in names if runtime in name]


AFTER_A_GLOBAL_RUNTIME = """
import ctypes
ctypes.CDLL("libstdc++.so.6", ctypes.RTLD_GLOBAL)
import paddle
paddle.jit.save(paddle.nn.Linear(2, 3), "model", [paddle.static.InputSpec([1, 2])])
config = paddle.inference.Config("model.json", "model.pdiparams")
predictor = paddle.inference.create_predictor(config)
assert predictor.run([paddle.ones([1, 2])])[0].shape == [1, 3]
"""


def test_a_predictor_beside_a_global_cxx_runtime(tmp_path):
    subprocess.run([sys.executable, "-c", AFTER_A_GLOBAL_RUNTIME], cwd=tmp_path, check=True)
