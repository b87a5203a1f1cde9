// Memory that outlasts a run: packed weights and constants.
#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <memory>

#include "shape.h"
#include "types.h"

namespace paddle_kernels::engine {

// The second is a multiple of every size of page.
constexpr int64_t kCacheLineBytes = 64, kHugePageBytes = 2 << 20;

// Zeros, starting on a cache line. The system provides the pages only when they are first written.
class Storage {
 public:
  Storage(int64_t count, Type type)
      : memory_(std::calloc(count * SizeOf(type) + kCacheLineBytes, 1), std::free), type_(type) {
    if (!memory_) throw std::bad_alloc();
    // Huge pages spare a large layer many misses in the TLB. Only whole ones inside it are asked
    // for.
    const intptr_t first = reinterpret_cast<intptr_t>(memory_.get());
    const intptr_t start = RoundUp(first, kHugePageBytes);
    const int64_t bytes = (first + count * SizeOf(type) - start) / kHugePageBytes * kHugePageBytes;
    if (bytes > 0) madvise(reinterpret_cast<void*>(start), bytes, MADV_HUGEPAGE);
  }

  Address data() const {
    const intptr_t start = RoundUp(reinterpret_cast<intptr_t>(memory_.get()), kCacheLineBytes);
    return Address::Of(reinterpret_cast<void*>(start), type_);
  }

 private:
  std::unique_ptr<void, void (*)(void*)> memory_;
  Type type_;
};

}  // namespace paddle_kernels::engine
