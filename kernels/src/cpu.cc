// Chooses the loops that this CPU can run. This is baseline code, which any CPU can execute.
#include <sys/auxv.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <optional>
#include <string>

#include "loops.h"

namespace paddle_kernels {

extern const Loops kScalarLoops, kVectorLoops, kAvx512Loops;
extern const EngineLoops kFloat16Loops;

namespace {

bool TurnedOff(const char* variable) {
  const char* setting = std::getenv(variable);
  return setting && std::strcmp(setting, "0") == 0;
}

#if !WITH_VECTORS
constexpr char kNoVectors[] = "the library was built without vector code";

const Loops* VectorLoops() { return nullptr; }
#elif defined(__riscv)
// Older kernel headers lack these numbers.
constexpr uint64_t kV = 1 << 2, kZfh = 1 << 27, kZvfh = 1 << 30;

// Those that all cores have. There is no hwprobe to ask before Linux 6.4.
std::optional<uint64_t> ProbedExtensions() {
  constexpr long kHwprobe = 258;
  struct {
    int64_t key = 4;  // RISCV_HWPROBE_KEY_IMA_EXT_0
    uint64_t value = 0;
  } extensions;
  if (syscall(kHwprobe, &extensions, 1L, 0L, nullptr, 0L) != 0) return {};
  return extensions.value;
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
  return !(ProbedExtensions().value_or(kV) & kV) || IsDraft() ? nullptr : &kVectorLoops;
}

[[maybe_unused]] constexpr char kNoFloat16[] = "Linux does not list Zfh and Zvfh for this CPU";

[[maybe_unused]] bool HasFloat16() {
  if ((ProbedExtensions().value_or(0) & (kZfh | kZvfh)) == (kZfh | kZvfh)) return true;
  // hwprobe has known these two since Linux 6.8, and many boards have a vendor's 6.6.
  std::ifstream cpuinfo("/proc/cpuinfo");
  bool is_listed = false;
  for (std::string line; std::getline(cpuinfo, line);) {
    if (line.rfind("isa\t", 0) != 0) continue;
    line += '_';
    is_listed = line.find("_zfh_") != line.npos && line.find("_zvfh_") != line.npos;
    if (!is_listed) break;
  }
  return is_listed;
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

[[maybe_unused]] constexpr char kNoFloat16[] = "the CPU lacks NEON's FP16";

[[maybe_unused]] bool HasFloat16() {
  constexpr auto kBoth = HWCAP_FPHP | HWCAP_ASIMDHP;
  return (getauxval(AT_HWCAP) & kBoth) == kBoth;
}
#endif

template <class Table>
struct Choice {
  const Table* loops;
  const char* why_none;
};

Choice<Loops> Choose() {
  if (TurnedOff("PADDLE_KERNELS")) return {nullptr, "PADDLE_KERNELS=0"};
  if (const Loops* loops = VectorLoops()) return {loops, nullptr};
#if defined(__riscv)
  return {&kScalarLoops, nullptr};
#else
  return {nullptr, kNoVectors};
#endif
}

const Choice<Loops>& Chosen() {
  static const auto choice = Choose();
  return choice;
}

Choice<EngineLoops> ChooseFloat16() {
  if (!Chosen().loops) return {nullptr, Chosen().why_none};
#if defined(WITH_FLOAT16)
  if (!Chosen().loops->has_vectors) return {nullptr, "the CPU lacks RVV 1.0"};
  if (!HasFloat16()) return {nullptr, kNoFloat16};
  return {&kFloat16Loops, nullptr};
#elif defined(__x86_64__)
  return {nullptr, "the engine has it only on RISC-V and Arm"};
#else
  return {nullptr, WITH_VECTORS ? "the compiler that built the library lacks it"
                                : "the library was built without vector code"};
#endif
}

const Choice<EngineLoops>& ChosenFloat16() {
  static const auto choice = ChooseFloat16();
  return choice;
}

}  // namespace

const bool kHasVectorCode = WITH_VECTORS;

const Loops* UsableLoops() { return Chosen().loops; }

const char* WhyNoLoops() { return Chosen().why_none; }

const EngineLoops* UsableFloat16Loops() { return ChosenFloat16().loops; }

const char* WhyNoFloat16() { return ChosenFloat16().why_none; }

}  // namespace paddle_kernels
