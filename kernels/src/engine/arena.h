// The memory of one run. Arenas are kept and lent to any model, because fresh pages cost a fault
// each. So there are as many as there have been runs at one time.
#pragma once

#include <cstdint>

namespace paddle_kernels::engine {

class Arena {
 public:
  explicit Arena(int64_t floats);
  Arena(const Arena&) = delete;
  ~Arena();

  float* data() const { return mapping_.data; }

  // Returns to the system all that no run is using.
  static void FreeSpares();

  struct Mapping {
    float* data;
    int64_t floats;
    // The runs since the last review, and the most that one of them needed.
    int64_t runs, peak;
  };

 private:
  Mapping mapping_{};
};

}  // namespace paddle_kernels::engine
