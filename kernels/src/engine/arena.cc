#include "arena.h"

#include <sys/mman.h>

#include <vector>

#include "lock.h"
#include "storage.h"

namespace paddle_kernels::engine {
namespace {

// Never destroyed, since a thread may still be running a model at exit.
auto& spares = *new std::vector<Arena::Mapping>;

}  // namespace

Arena::Arena(int64_t bytes) {
  {
    const std::lock_guard lock(engine_mutex);
    if (!spares.empty()) mapping_ = spares.back(), spares.pop_back();
  }
  if (!mapping_.data || mapping_.size < bytes) {
    if (mapping_.data) munmap(mapping_.data, mapping_.size);
    // Pages that are never touched cost nothing, and leave room for a slightly larger input.
    const int64_t size = RoundUp(bytes + bytes / 2 + 1, kHugePageBytes);
    void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    Require(data != MAP_FAILED, "there is not enough memory for inputs of this size, which need ",
            bytes >> 20, " MiB");
    if (bytes > kHugePageBytes) madvise(data, size, MADV_HUGEPAGE);
    mapping_ = {static_cast<char*>(data), size, 0};
  }
  mapping_.used = std::max(mapping_.used, bytes);
}

Arena::~Arena() {
  const std::lock_guard lock(engine_mutex);
  spares.push_back(mapping_);
}

void Arena::TrimSpares(int64_t bytes) {
  const int64_t kept = RoundUp(bytes, kHugePageBytes);
  const std::lock_guard lock(engine_mutex);
  for (Mapping& spare : spares) {
    if (spare.used <= kept) continue;
    madvise(spare.data + kept, spare.size - kept, MADV_DONTNEED);
    spare.used = kept;
  }
}

}  // namespace paddle_kernels::engine
