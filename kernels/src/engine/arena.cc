#include "arena.h"

#include <sys/mman.h>

#include <vector>

#include "lock.h"
#include "shape.h"

namespace paddle_kernels::engine {
namespace {

// After this many runs, an arena that was never half full is given up. One huge input therefore
// does not hold its memory for good.
constexpr int64_t kRunsBetweenReviews = 256;

// Never destroyed, since a thread may still be running a model at exit.
auto& spares = *new std::vector<Arena::Mapping>;

void Unmap(const Arena::Mapping& mapping) {
  if (mapping.data) munmap(mapping.data, mapping.floats * sizeof(float));
}

}  // namespace

Arena::Arena(int64_t floats) {
  {
    const std::lock_guard lock(engine_mutex);
    if (!spares.empty()) mapping_ = spares.back(), spares.pop_back();
  }
  if (!mapping_.data || mapping_.floats < floats) {
    Unmap(mapping_);
    // Pages that are never touched cost nothing, and spare the next, slightly larger input.
    const int64_t room = floats + floats / 4 + 1;
    void* data = mmap(nullptr, room * sizeof(float), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    Require(data != MAP_FAILED, "there is not enough memory for inputs of this size, which need ",
            floats >> 18, " MiB");
    mapping_ = {static_cast<float*>(data), room, 0, 0};
  }
  mapping_.peak = std::max(mapping_.peak, floats);
}

Arena::~Arena() {
  if (++mapping_.runs == kRunsBetweenReviews) {
    if (mapping_.floats > 2 * mapping_.peak) {
      Unmap(mapping_);
      return;
    }
    mapping_.runs = mapping_.peak = 0;
  }
  const std::lock_guard lock(engine_mutex);
  spares.push_back(mapping_);
}

void Arena::FreeSpares() {
  const std::lock_guard lock(engine_mutex);
  for (; !spares.empty(); spares.pop_back()) Unmap(spares.back());
}

}  // namespace paddle_kernels::engine
