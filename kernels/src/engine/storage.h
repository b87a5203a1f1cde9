// Memory that outlasts a run: packed weights and constants.
#pragma once

#include <cstdlib>
#include <memory>

#include "shape.h"
#include "types.h"

namespace paddle_kernels::engine {

constexpr int64_t kCacheLineBytes = 64;

// Zeros, starting on a cache line. The system provides the pages only when they are first written.
class Storage {
 public:
  Storage(int64_t count, Type type)
      : memory_(std::calloc(count * SizeOf(type) + kCacheLineBytes, 1), std::free), type_(type) {
    if (!memory_) throw std::bad_alloc();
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
