"""Runs still have MKL free its spare buffers, though not each run does."""

import ctypes
import platform
import time
from pathlib import Path

import paddle
import pytest
from small_models import Saved, answer

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="only that wheel has MKL")


@pytest.fixture(scope="module")
def mkl():
    return ctypes.CDLL(str(Path(paddle.__path__[0], "libs/libmklml_intel.so")))


def has_buffers(mkl):
    count = ctypes.c_int()
    mkl.mkl_serv_mem_stat(ctypes.byref(count))
    return count.value > 0


def test_a_run_after_a_pause_frees_them(mkl, tmp_path):
    predictor = Saved(tmp_path).predictor()
    answer(predictor, 1)
    x = paddle.ones([400, 400], "float64")
    paddle.matmul(x, x)
    assert has_buffers(mkl)
    time.sleep(0.05)
    answer(predictor, 1)
    assert not has_buffers(mkl)


def test_paddle_calls_our_function(mkl, tmp_path):
    answer(Saved(tmp_path).predictor(), 1)
    variable = (
        "_ZZN3phi7dynload25DynLoad__MKL_Free_Buffers"
        "clIJEEEDTcl16MKL_Free_Buffersspfp_EEDpT_E7p__name"
    )
    called = ctypes.c_void_p.in_dll(ctypes.CDLL(paddle.base.libpaddle.__file__), variable).value
    assert called not in (None, ctypes.cast(mkl.MKL_Free_Buffers, ctypes.c_void_p).value)
