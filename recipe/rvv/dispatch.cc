// Compiled for plain rv64gc: this decides whether kernels_rvv.cc may run.
#include "paddle/phi/kernels/funcs/rvv/dispatch.h"

#include <sys/auxv.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

namespace phi::funcs::rvv {

extern const Kernels<float> float_kernels;
extern const Kernels<double> double_kernels;

namespace {

bool UseVectors() {
  const char* setting = std::getenv("PADDLE_RVV");
  if (setting && std::strcmp(setting, "0") == 0) return false;

  // HWCAP says that this process may use V, but vendor kernels also set it for
  // the incompatible draft 0.7.1. Only hwprobe vouches for 1.0. Its numbers are
  // spelled out because older kernel headers lack them.
  constexpr long kHwprobe = 258;
  // V, and the Zba, Zbb and Zbs that SLEEF's vector functions are compiled with.
  constexpr uint64_t kNeeded = 0b1111 << 2;
  struct {
    int64_t key = 4;  // RISCV_HWPROBE_KEY_IMA_EXT_0
    uint64_t value = 0;
  } extensions;
  return (getauxval(AT_HWCAP) & (1 << ('V' - 'A'))) &&
         syscall(kHwprobe, &extensions, 1L, 0L, nullptr, 0L) == 0 &&
         (extensions.value & kNeeded) == kNeeded;
}

const bool use_vectors = UseVectors();

}  // namespace

const Kernels<float>* const active_float_kernels = use_vectors ? &float_kernels : nullptr;
const Kernels<double>* const active_double_kernels = use_vectors ? &double_kernels : nullptr;

}  // namespace phi::funcs::rvv
