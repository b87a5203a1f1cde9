#include "registry.h"

#include <map>

#include "../engine/arena.h"
#include "../engine/lock.h"
#include "../engine/target.h"

namespace paddle_kernels::engine {
namespace {

// Never destroyed, since a thread may still be running a model at exit.
auto& stretches = *new std::map<int64_t, std::shared_ptr<Stretch>>;
int64_t last_number = 0;

}  // namespace

std::shared_ptr<Stretch> FindStretch(int64_t number) {
  const std::lock_guard lock(engine_mutex);
  const auto found = stretches.find(number);
  Require(found != stretches.end(), "the predictor that prepared this model is gone");
  return found->second;
}

// paddle_kernels/engine/prepared.py calls these.
#pragma GCC visibility push(default)
extern "C" {

// Returns the stretch's number, or 0 if it cannot be prepared.
int64_t paddle_kernels_prepare(const char* serialized, size_t size, int threads) try {
  auto stretch = std::make_shared<Stretch>(std::string_view(serialized, size), threads);
  const std::lock_guard lock(engine_mutex);
  stretches[++last_number] = std::move(stretch);
  return last_number;
} catch (const std::exception&) {
  return 0;
}

void paddle_kernels_release(int64_t number) {
  std::unique_lock lock(engine_mutex);
  const auto released = stretches.extract(number);
  const bool last = stretches.empty();
  lock.unlock();
  if (last) Arena::FreeSpares();
}

void paddle_kernels_time(int64_t number, double* seconds) {
  FindStretch(number)->TimeInto(seconds);
}

const char* paddle_kernels_engine_target() { return ChosenTiles().target; }
}
#pragma GCC visibility pop

}  // namespace paddle_kernels::engine
