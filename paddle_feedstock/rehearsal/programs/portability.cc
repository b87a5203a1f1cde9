// Runs the code that patches 0002, 0009 and 0010 change, and the spin locks.
// Built without Paddle's macros, as a custom op is.
#include <cstdio>
#include <mutex>
#include <thread>

#include "paddle/phi/backends/cpu/cpu_info.h"
#include "paddle/phi/common/float16.h"
#include "paddle/phi/core/memory/allocation/spin_lock.h"
#include "paddle/phi/core/utils/rw_lock.h"
#include "paddle/phi/kernels/funcs/search_compute.h"
#include "paddle/pir/include/core/spin_lock.h"

bool AxpyIsRight() {
  for (size_t n = 0; n < 20; ++n) {
    std::vector<float> x(24, 3), sum(24, 1), scaled(24, 1);
    phi::funcs::axpy(x.data(), sum.data(), n, 2.f);
    phi::funcs::axpy_noadd(x.data(), scaled.data(), n, 2.f);
    for (size_t i = 0; i < 24; ++i) {
      if (sum[i] != (i < n ? 7 : 1) || scaled[i] != (i < n ? 6 : 1)) return false;
    }
  }
  return true;
}

bool CpuidIsRight() {
  int registers[4] = {1, 1, 1, 1};
  cpuid(registers, 0);
#ifdef __riscv
  return std::count(registers, registers + 4, 0) == 4;
#else
  return registers[0] > 0;
#endif
}

bool Float16IsRight() {
  for (uint64_t bits = 0; bits < 1ULL << 32; bits += 4099) {
    const float value = __builtin_bit_cast(float, static_cast<uint32_t>(bits));
    const auto expected = __builtin_bit_cast(uint16_t, static_cast<_Float16>(value));
    if (value == value && phi::dtype::float16(value).x != expected) return false;
  }
  return true;
}

template <typename Lock, typename Unlock>
bool Excludes(Lock lock, Unlock unlock) {
  volatile int total = 0;
  const auto add = [&] {
    for (int i = 0; i < 100000; ++i) {
      lock();
      total = total + 1;
      unlock();
    }
  };
  std::thread other(add);
  add();
  other.join();
  return total == 200000;
}

int main() {
  paddle::memory::SpinLock spin;
  pir::SpinLock ir_spin;
  phi::RWLock shared;
  const std::pair<const char*, bool> checks[] = {
      {"axpy", AxpyIsRight()},
      {"cpuid", CpuidIsRight()},
      {"float16", Float16IsRight()},
      {"SpinLock", Excludes([&] { spin.lock(); }, [&] { spin.unlock(); })},
      {"pir::SpinLock", Excludes([&] { ir_spin.lock(); }, [&] { ir_spin.unlock(); })},
      {"RWLock", Excludes([&] { shared.WRLock(); }, [&] { shared.UNLock(); })}};
  bool passed = true;
  for (const auto& [name, right] : checks) {
    if (!right) std::printf("%s is wrong\n", name);
    passed &= right;
  }
  return !passed;
}
