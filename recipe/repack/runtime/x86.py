"""Fit the official wheel's binaries to this CPU and to the libraries around them."""

import ctypes
import os
from pathlib import Path

MKLML = Path(__file__).parent.parent / "libs/libmklml_intel.so"
# These values are fixed by libgcc's ABI for __builtin_cpu_is and __builtin_cpu_supports.
VENDOR_AMD, FEATURE_AVX2, FEATURE_FMA = 2, 1 << 10, 1 << 14
# AVX-512 F, VL, BW, DQ and CD: the parts that MKL's kernels use.
FEATURES_AVX512 = 1 << 15 | 1 << 20 | 1 << 21 | 1 << 22 | 1 << 23
MKL_AVX2_KERNELS, MKL_AVX512_KERNELS = "5", "7"
MKL_KERNEL_CHOICES = ("MKL_DEBUG_CPU_TYPE", "MKL_CBWR", "MKL_ENABLE_INSTRUCTIONS")
MKL_THREAD_CHOICES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "MKL_DOMAIN_NUM_THREADS")


class Cpu(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_uint) for name in ("vendor", "type", "subtype", "features"))


def this_cpu() -> Cpu:
    """Ask libgcc, because under an emulator /proc/cpuinfo describes the host instead."""
    find = ctypes.CDLL("libdl.so.2").dlvsym
    find.restype = ctypes.POINTER(Cpu)
    libgcc = ctypes.c_void_p(ctypes.CDLL("libgcc_s.so.1")._handle)
    cpu: Cpu = find(libgcc, b"__cpu_model", b"GCC_4.8.0").contents
    return cpu


def require_avx2() -> None:
    if not this_cpu().features & FEATURE_AVX2:
        raise ImportError(
            "This paddlepaddle package holds upstream's binaries, which need a CPU with AVX2, and "
            "this CPU has none. In a virtual machine, choose a CPU model with AVX2. Otherwise, "
            "build the package from source."
        )


def mkl_kernels_for(cpu: Cpu) -> str | None:
    """Name the widest kernels that an AMD CPU can run. MKL chooses well for Intel's by itself."""
    if cpu.vendor != VENDOR_AMD or not cpu.features & FEATURE_FMA:
        return None
    has_avx512 = cpu.features & FEATURES_AVX512 == FEATURES_AVX512
    return MKL_AVX512_KERNELS if has_avx512 else MKL_AVX2_KERNELS


def load_mklml() -> None:
    """Load and set up the wheel's MKL. Paddle loads it later, and gets this same copy."""
    load = ctypes.CDLL("libdl.so.2").dlopen
    load.restype = ctypes.c_void_p
    # conda's MKL exports the same internal names. RTLD_DEEPBIND keeps the two releases apart.
    mklml = ctypes.CDLL(str(MKLML), handle=load(bytes(MKLML), os.RTLD_LAZY | os.RTLD_DEEPBIND))

    kernels = mkl_kernels_for(this_cpu())
    if kernels and not any(name in os.environ for name in MKL_KERNEL_CHOICES):
        # MKLML reads this once. If it stayed set, jobs launched on other machines would get it.
        os.environ["MKL_DEBUG_CPU_TYPE"] = kernels
        try:
            mklml.mkl_serv_cpu_detect()
        finally:
            del os.environ["MKL_DEBUG_CPU_TYPE"]

    # Upstream defaults to one thread for the whole process. Here only this library does.
    if not any(os.environ.get(name) for name in MKL_THREAD_CHOICES):
        mklml.MKL_Set_Num_Threads(1)
