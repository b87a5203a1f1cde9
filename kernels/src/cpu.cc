// Chooses the loops that this CPU can run. This is baseline code, which any CPU can execute.
#include <sys/auxv.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "loops.h"

namespace paddle_kernels {

extern const Loops kScalarLoops, kVectorLoops, kAvx512Loops;

namespace {

bool TurnedOff(const char* variable) {
  const char* setting = std::getenv(variable);
  return setting && std::strcmp(setting, "0") == 0;
}

#if !WITH_VECTORS
constexpr char kNoVectors[] = "the library was built without vector code";

const Loops* VectorLoops() { return nullptr; }
#elif defined(__riscv)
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

const Loops* VectorLoops() {
  if (!(getauxval(AT_HWCAP) & (1 << ('V' - 'A')))) return nullptr;
  // Vendors' kernels also report V for the incompatible draft 0.7.1.
  return KernelDeniesVectors() || IsDraft() ? nullptr : &kVectorLoops;
}
#elif defined(__x86_64__)
constexpr char kNoVectors[] = "the CPU lacks AVX2 or FMA";

const Loops* VectorLoops() {
  if (__builtin_cpu_supports("x86-64-v4") && !TurnedOff("PADDLE_AVX512")) return &kAvx512Loops;
  return __builtin_cpu_supports("x86-64-v3") ? &kVectorLoops : nullptr;
}
#elif defined(__aarch64__)
constexpr char kNoVectors[] = "the CPU lacks NEON";

const Loops* VectorLoops() { return getauxval(AT_HWCAP) & HWCAP_ASIMD ? &kVectorLoops : nullptr; }
#endif

struct Choice {
  const Loops* loops;
  const char* why_none;
};

Choice Choose() {
  if (TurnedOff("PADDLE_KERNELS")) return {nullptr, "PADDLE_KERNELS=0"};
  if (const Loops* loops = VectorLoops()) return {loops, nullptr};
#if defined(__riscv)
  return {&kScalarLoops, nullptr};
#else
  return {nullptr, kNoVectors};
#endif
}

const Choice& Chosen() {
  static const Choice choice = Choose();
  return choice;
}

}  // namespace

const bool kHasVectorCode = WITH_VECTORS;

const Loops* UsableLoops() { return Chosen().loops; }

const char* WhyNoLoops() { return Chosen().why_none; }

}  // namespace paddle_kernels
