// The memory of one run. Arenas are kept and lent to any model, because each fresh page costs a
// page fault. So there are as many as there have been runs in progress at one time.
#pragma once

#include <cstdint>

namespace paddle_kernels::engine {

class Arena {
 public:
  explicit Arena(int64_t bytes);
  Arena(const Arena&) = delete;
  ~Arena();

  char* data() const { return mapping_.data; }

  // Each arena that no run is using returns its pages beyond the first `bytes` to the system.
  static void TrimSpares(int64_t bytes);

  struct Mapping {
    char* data;
    // Only the pages within `used` may have been touched.
    int64_t size, used;
  };

 private:
  Mapping mapping_{};
};

}  // namespace paddle_kernels::engine
