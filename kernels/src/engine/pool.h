// The thread pool. A caller borrows whichever workers are free, and does its share beside them.
#pragma once

#include <cstdint>

namespace paddle_kernels::engine {

constexpr int kMostThreads = 256;

// While a Team exists, workers wait for the next step by spinning. Otherwise they sleep.
class Team {
 public:
  explicit Team(int threads);
  Team(const Team&) = delete;
  ~Team();

  // For work that a thread does by itself, within a task or a plan. It counts as no caller.
  static const Team& Alone();
  // All teams together keep at most this many threads busy, their callers included.
  static void AllowCores(int cores);

  // Calls task(first, end, member) on ranges that cover `count` indices. Members are numbered from
  // 0.
  template <class F>
  void Share(int64_t count, const F& task) const {
    Share(count, &task, [](const void* f, int64_t first, int64_t end, int member) {
      (*static_cast<const F*>(f))(first, end, member);
    });
  }

  using Range = void (*)(const void* task, int64_t first, int64_t end, int member);

 private:
  void Share(int64_t count, const void* task, Range range) const;

  Team() = default;

  int threads_ = 1;
};

}  // namespace paddle_kernels::engine
