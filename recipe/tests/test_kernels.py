"""Each wrapper in the kernel library gives what Paddle's own kernel gives, in the same process."""

import ctypes
import os
import platform
import re
from pathlib import Path

import numpy as np
import paddle
import pytest
from kernel_cases import CASES

from paddle_kernels import library as kernels

AT_HWCAP = 16
ROUNDS = int(os.environ.get("KERNEL_TEST_ROUNDS", "12"))
# These add terms that may cancel, so their errors are compared with the largest result.
SUMMING = re.compile(r"conv|matmul|pool|norm|interp|gelu|scale|hardsigmoid")
TOLERANCES = {"float32": 2e-6, "float64": 4e-15}

# On riscv64 without vectors, Paddle's own kernels are as fast as ours for these.
NEED_VECTORS = re.compile(r"log|tanh|relu6|leaky_relu|gelu|dropout|transpose|.*_interp")
WRAPPED = sorted(kernels.calls())


def as_tensor(array, is_view):
    if not is_view or array.ndim == 0 or array.size == 0:
        return paddle.to_tensor(array)
    return paddle.to_tensor(np.repeat(array, 2, axis=-1))[..., 1::2]


def outcome(function, arrays, views):
    """The outputs and the inputs' gradients, or else the error."""
    inputs = [as_tensor(array, is_view) for array, is_view in zip(arrays, views, strict=True)]
    for tensor in inputs:
        tensor.stop_gradient = False
    try:
        outputs = function(*inputs)
    except (ValueError, RuntimeError, IndexError) as error:
        return repr(error)
    outputs = list(outputs) if isinstance(outputs, list | tuple) else [outputs]
    gradients = []
    if outputs[0].size and not outputs[0].stop_gradient and all(array.size for array in arrays):
        weights = np.random.default_rng(0).normal(size=outputs[0].shape)
        weights = paddle.to_tensor(np.array(weights, arrays[0].dtype))
        gradients = paddle.grad(outputs[:1], inputs, [weights], allow_unused=True)
    for tensor, array in zip(inputs, arrays, strict=True):
        assert tensor.numpy().tobytes() == array.tobytes(), "an input changed"
    return [[t.numpy() for t in group if t is not None] for group in (outputs, gradients)]


def assert_close(ours, theirs, tolerance, against_largest):
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    largest = np.abs(theirs[np.isfinite(theirs)]).max(initial=1)
    # Paddle's exp stops short of subnormal results.
    margin = tolerance * largest if against_largest else 1e-35
    # numpy's assertion explains a difference, but is slow under an emulator.
    if not np.allclose(ours, theirs, tolerance, margin, equal_nan=True):
        np.testing.assert_allclose(ours, theirs, tolerance, margin)


def compare(kernel, dtype, seed):
    """Return how often Paddle's own kernel ran for the reference."""
    random = np.random.default_rng(seed)
    function, arrays = CASES[kernel, dtype](random, dtype)
    views = random.random(len(arrays)) < 0.15
    ours = outcome(function, arrays, views)
    before = kernels.calls()[kernel, dtype]
    with kernels.turned_off():
        theirs = outcome(function, arrays, views)
    after = kernels.calls()[kernel, dtype]
    assert after.taken == before.taken, "the wrapper was compared with itself"
    if isinstance(ours, str) or isinstance(theirs, str):
        assert ours == theirs
        return 0
    # A sample's position is rounded to a float, in which Paddle's own rows and columns differ.
    tolerance = TOLERANCES[dtype] * (10 if kernel.endswith("interp") else 1)
    for pair in zip(ours[0], theirs[0], strict=True):
        assert_close(*pair, tolerance, SUMMING.search(kernel))
    for pair in zip(ours[1], theirs[1], strict=True):
        assert_close(*pair, 10 * tolerance, True)
    return after.passed - before.passed


def has_vectors():
    """Ask the system, and not the library under test."""
    if platform.machine() == "x86_64":
        return {"avx2", "fma"} <= set(Path("/proc/cpuinfo").read_text().split())
    if platform.machine() == "aarch64":
        return True
    hardware = ctypes.CDLL(None).getauxval(AT_HWCAP)
    # T-Head's cores report V for the draft 0.7.1.
    is_draft = re.search(r"xtheadvector|mvendorid\s*: 0x5b7", Path("/proc/cpuinfo").read_text())
    if is_draft and ("log", "float32") in WRAPPED:
        # Its newer cores have RVV 1.0, under the same vendor's number.
        return True
    return bool(hardware >> (ord("V") - ord("A")) & 1) and not is_draft


def test_every_kernel_is_wrapped_where_the_library_can_run():
    is_riscv = platform.machine() == "riscv64"
    has_products = (os.environ.get("PADDLE_GEMM") or str(int(is_riscv))) != "0"
    expected = sorted(case for case in CASES if has_products or case[0] != "matmul")
    if not kernels.FILE.exists() or os.environ.get("PADDLE_KERNELS") == "0":
        expected = []
    elif not (ctypes.CDLL(kernels.FILE).paddle_kernels_has_vector_code() and has_vectors()):
        expected = [case for case in expected if is_riscv and not NEED_VECTORS.fullmatch(case[0])]
    assert expected == WRAPPED


@pytest.mark.parametrize(("kernel", "dtype"), WRAPPED)
def test_wrapper_agrees_with_the_original(kernel, dtype):
    before, references = kernels.calls()[kernel, dtype], 0
    for seed in range(ROUNDS):
        try:
            references += compare(kernel, dtype, seed)
        except AssertionError as error:
            raise AssertionError(f"with seed {seed}: {error}") from error
    after = kernels.calls()[kernel, dtype]
    # Most cases reach this kernel, and the wrapper computes a fair share of them itself.
    assert references >= ROUNDS // 2
    assert after.taken - before.taken >= ROUNDS // 8
