// Decides whether the loops may run. This is baseline code, which any CPU can execute.
#include <sys/auxv.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "loops.h"

namespace paddle_kernels {

extern const Loops kLoops;

namespace {

bool TurnedOff(const char* variable) {
  const char* setting = std::getenv(variable);
  return setting && std::strcmp(setting, "0") == 0;
}

#if defined(__riscv)
bool HasVectors() {
  if (TurnedOff("PADDLE_RVV")) return false;
  // HWCAP says that this process may use V, but vendor kernels also set it for the incompatible
  // draft 0.7.1. Only hwprobe vouches for 1.0. Older kernel headers lack its numbers.
  constexpr long kHwprobe = 258;
  constexpr uint64_t kVectorBit = 1 << 2;
  struct {
    int64_t key = 4;  // RISCV_HWPROBE_KEY_IMA_EXT_0
    uint64_t value = 0;
  } extensions;
  return (getauxval(AT_HWCAP) & (1 << ('V' - 'A'))) &&
         syscall(kHwprobe, &extensions, 1L, 0L, nullptr, 0L) == 0 &&
         (extensions.value & kVectorBit);
}
#elif defined(__x86_64__)
bool HasVectors() { return __builtin_cpu_supports("x86-64-v3"); }
#elif defined(__aarch64__)
bool HasVectors() { return getauxval(AT_HWCAP) & HWCAP_ASIMD; }
#endif

}  // namespace

const Loops* UsableLoops() {
  return !TurnedOff("PADDLE_KERNELS") && HasVectors() ? &kLoops : nullptr;
}

}  // namespace paddle_kernels
