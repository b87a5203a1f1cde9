// After each run, Paddle has MKL free its spare buffers. That search takes about 10 microseconds,
// as long as all of a small model's arithmetic, so this lets it happen only every so often.
#pragma once

#include <dlfcn.h>

#include <atomic>
#include <chrono>
#include <string>

namespace paddle_kernels {

class MklBuffers {
 public:
  // Paddle keeps the function's address in a static variable, which it fills at the first call.
  static void FreeLessOften(void* libpaddle) {
    const std::string variable =
        "ZN3phi7dynload25DynLoad__MKL_Free_Buffers"
        "clIJEEEDTcl16MKL_Free_Buffersspfp_EEDpT_E7p__name";
    auto* address = static_cast<Free**>(dlsym(libpaddle, ("_Z" + variable).c_str()));
    auto* is_filled = static_cast<bool*>(dlsym(libpaddle, ("_ZGV" + variable).c_str()));
    mkl_ = static_cast<void**>(dlsym(libpaddle, "_ZN3phi7dynload16mklml_dso_handleE"));
    if (!address || !is_filled || !mkl_) return;
    *address = FreeIfDue;
    *is_filled = true;
  }

 private:
  using Free = void();
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kInterval{10};

  static void FreeIfDue() {
    const Clock::time_point now = Clock::now();
    if (now < due_.load()) return;
    due_ = now + kInterval;
    reinterpret_cast<Free*>(dlsym(*mkl_, "MKL_Free_Buffers"))();
  }

  // Paddle's handle of MKL, which it opens just before the first call.
  static inline void** mkl_;
  static inline std::atomic<Clock::time_point> due_;
};

}  // namespace paddle_kernels
