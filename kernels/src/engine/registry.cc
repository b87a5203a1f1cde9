#include "registry.h"

#include <atomic>
#include <cstdio>

#include "arena.h"
#include "lock.h"
#include "pool.h"

namespace paddle_kernels::engine {
namespace {

// Never destroyed, since a thread may still be running a model at exit.
auto& subgraphs = *new std::map<int64_t, std::shared_ptr<Subgraph>>;
int64_t next_number = 1;

// Keeps what the models usually need. A client may ask after every run, and faulting the whole
// arena in again would then slow it by up to 40%.
void TrimArenas() {
  int64_t bytes = 0;
  std::unique_lock lock(engine_mutex);
  for (const auto& entry : subgraphs) bytes = std::max(bytes, entry.second->UsualArenaBytes());
  lock.unlock();
  Arena::TrimSpares(bytes + bytes / 4);
}

// Gives null, or why `work` failed. The text lasts until this thread's next call.
template <class F>
const char* Failure(const F& work) try {
  return work(), nullptr;
} catch (const std::exception& error) {
  static thread_local char reason[512];
  std::snprintf(reason, sizeof reason, "%s", error.what());
  return reason;
}

}  // namespace

int64_t PrepareModel(std::string_view description, uintptr_t base, int threads) {
  if (const char* reason = WhyNoLoops()) Fail(reason);
  const Field model = Field::Parse(description, base);
  std::vector<std::shared_ptr<Subgraph>> made;
  for (const Field& part : model.items()) made.push_back(std::make_shared<Subgraph>(part, threads));
  const std::lock_guard lock(engine_mutex);
  for (auto& subgraph : made) subgraphs[next_number++] = std::move(subgraph);
  return next_number - made.size();
}

std::shared_ptr<Subgraph> FindSubgraph(int64_t number) {
  const std::lock_guard lock(engine_mutex);
  const auto found = subgraphs.find(number);
  Require(found != subgraphs.end(), "the predictor that prepared this model is gone");
  return found->second;
}

void RunSubgraph(int64_t number, const std::vector<Argument>& inputs,
                 const Subgraph::Allocator& allocate) {
  constexpr int kRunsBetweenTrims = 256;
  static std::atomic<unsigned> runs{0};
  FindSubgraph(number)->Run(inputs, allocate);
  if (++runs % kRunsBetweenTrims == 0) TrimArenas();
}

// paddle_kernels/engine/runtime.py calls these. Those that return a text return why they failed.
#pragma GCC visibility push(default)
extern "C" {

const char* paddle_kernels_prepare(const char* description, size_t size, int threads, int cores,
                                   int64_t* first_number) {
  Team::AllowCores(cores);
  return Failure([&] { *first_number = PrepareModel({description, size}, 0, threads); });
}

// `inputs` describes a list of dense arrays.
const char* paddle_kernels_run(int64_t number, const char* inputs, size_t size,
                               void* (*allocate)(const char* type, int rank, const int64_t*)) {
  return Failure([&] {
    const Field arrays = Field::Parse({inputs, size}, 0);
    std::vector<Argument> arguments;
    for (const Field& field : arrays.items()) {
      const Array array = field.array();
      arguments.push_back({array.data, array.shape, array.type});
    }
    RunSubgraph(number, arguments, [&](const Shape& shape, Type type) {
      void* data = allocate(Info(type).name, shape.rank(), shape.begin());
      return data ? data : throw std::bad_alloc();
    });
  });
}

void paddle_kernels_release(int64_t first_number, int64_t count) {
  for (int64_t number = first_number; number < first_number + count; ++number) {
    std::unique_lock lock(engine_mutex);
    const auto released = subgraphs.extract(number);
    lock.unlock();
  }
  TrimArenas();
}

void paddle_kernels_trim() { TrimArenas(); }

void paddle_kernels_time(int64_t number, double* seconds) {
  FindSubgraph(number)->TimeInto(seconds);
}

const char* paddle_kernels_engine_target() { return FloatLoops().target; }

const char* paddle_kernels_why_no_float16() { return WhyNoFloat16(); }
}
#pragma GCC visibility pop

}  // namespace paddle_kernels::engine
