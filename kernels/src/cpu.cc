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
constexpr char kTarget[] = "RVV 1.0";

// False also where there is no hwprobe to ask, as before Linux 6.4.
bool KernelDeniesVectors() {
  // Older kernel headers lack these numbers.
  constexpr long kHwprobe = 258;
  constexpr uint64_t kVectorBit = 1 << 2;
  struct {
    int64_t key = 4;  // RISCV_HWPROBE_KEY_IMA_EXT_0
    uint64_t value = 0;
  } extensions;
  return syscall(kHwprobe, &extensions, 1L, 0L, nullptr, 0L) == 0 &&
         !(extensions.value & kVectorBit);
}

// The draft encodes vsetvli as 1.0 does, but reserves the bit that means "mask agnostic". It
// answers by setting the top bit of vtype.
bool IsDraft() {
  long vtype;
  asm volatile(
      ".option push\n"
      ".option arch, +v\n"
      "vsetvli %0, zero, e8, m1, ta, ma\n"
      "csrr %0, vtype\n"
      ".option pop"
      : "=r"(vtype));
  return vtype < 0;
}

const char* WhyNoVectors() {
  if (TurnedOff("PADDLE_RVV")) return "PADDLE_RVV=0";
  if (!(getauxval(AT_HWCAP) & (1 << ('V' - 'A')))) return "Linux reports no V extension";
  // Vendors' kernels also report V for the incompatible draft 0.7.1.
  return KernelDeniesVectors() || IsDraft() ? "the CPU's vectors are not RVV 1.0" : nullptr;
}
#elif defined(__x86_64__)
constexpr char kTarget[] = "AVX2";

const char* WhyNoVectors() {
  return __builtin_cpu_supports("x86-64-v3") ? nullptr : "the CPU lacks AVX2 or FMA";
}
#elif defined(__aarch64__)
constexpr char kTarget[] = "NEON";

const char* WhyNoVectors() {
  return getauxval(AT_HWCAP) & HWCAP_ASIMD ? nullptr : "the CPU lacks NEON";
}
#endif

}  // namespace

const char* VectorTarget() { return kTarget; }

const char* WhyNoLoops() {
  return TurnedOff("PADDLE_KERNELS") ? "PADDLE_KERNELS=0" : WhyNoVectors();
}

const Loops* UsableLoops() { return WhyNoLoops() ? nullptr : &kLoops; }

}  // namespace paddle_kernels
