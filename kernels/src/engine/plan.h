// A plan is all that can be settled once the inputs' shapes are known: the steps of a run, and the
// place of each buffer in the arena. It is then only read, so several callers can run it at once.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <vector>

#include "overflow.h"
#include "pool.h"
#include "storage.h"
#include "tensor.h"

namespace paddle_kernels::engine {

using Tensors = std::vector<Tensor>;

// Work is counted in multiply-adds, and moving one element costs about this many.
constexpr int64_t kWorkPerElement = 16;
// Less work than this is finished before another thread could join in.
constexpr int64_t kLeastSharedWork = 1 << 18;

// What a step sees while it runs.
struct Run {
  // The loops for the type of the step's output, if that type has any.
  const EngineLoops* loops;
  const Team& team;
  char* const* buffers;
  char* scratch;
  int64_t scratch_pitch;
  // Whether the step's output is float16. Its tasks then report here if they overflow.
  bool is_watched;
  std::atomic<bool>& overflowed;

  Address operator[](const Tensor& x) const {
    return Address::Of(buffers[x.buffer], x.type) + x.offset;
  }
  Address operator[](const std::optional<Tensor>& x) const { return x ? (*this)[*x] : Address{}; }

  // For the early stages of a fast method, whose last one looks for overflow itself.
  Run Unwatched() const {
    return {loops, team, buffers, scratch, scratch_pitch, false, overflowed};
  }

  // Calls task(index, scratch) for each index. A task must not throw. Its result must not depend on
  // how the work was divided, which is what gives the same bits on any number of threads.
  template <class F>
  void Share(int64_t count, int64_t work, const F& task) const {
    const auto range = [&](int64_t index, int64_t end, int member) {
      if (is_watched) TakeOverflow();
      for (; index < end; ++index) task(index, scratch + member * scratch_pitch);
      if (is_watched && TakeOverflow()) overflowed = true;
    };
    work < kLeastSharedWork ? range(0, count, 0) : team.Share(count, range);
  }
};

class Plan {
 public:
  explicit Plan(int threads) : threads(threads) {}

  static void CheckSize(const Shape&);

  Tensor Input(const Shape&, Type);
  // The data must outlive the plan.
  Tensor Constant(const void* data, const Shape&, Type = Type::kFloat32);
  // The plan keeps a copy of the data.
  Tensor CopyOfConstant(const void* data, const Shape&, Type);
  Tensor Zeros(int64_t count, Type);
  Tensor Allocate(const Shape&, const Order&, Type);
  // Makes x the next output, if it is a whole row-major buffer that can move out of the arena.
  bool TryOutput(const Tensor& x);

  // Adds a step, unless `out` is empty. `others` are all the other tensors that it touches.
  void Add(const Tensor& out, const std::vector<std::optional<Tensor>>& others,
           std::function<void(const Run&)> step);
  // Each thread gets this much memory of its own.
  void NeedScratch(int64_t bytes) {
    scratch_bytes_ = std::max(scratch_bytes_, RoundUp(bytes, kCacheLineBytes));
  }

  // The steps and buffers that are added from now on belong to this node.
  void StartNode(int node);
  // For a node whose inputs are all constants. If its results are small, this runs its steps at
  // once, and the results become constants too. That is how arithmetic on shapes is done.
  void FoldNode();
  bool IsConstant(const Tensor& x) const { return buffers_[x.buffer].home == kConstant; }
  // The elements of a constant tensor of integers.
  Shape Integers(const Tensor&) const;

  // Call it after the last step has been added.
  void PlaceBuffers();
  int64_t arena_bytes() const { return buffer_bytes_ + threads * scratch_pitch(); }
  const Tensors& outputs() const { return outputs_; }

  // Returns false, with the outputs unfinished, if float16 overflows. If `seconds` is not null,
  // each node's time is added to it.
  bool Execute(const void* const* inputs, void* const* outputs, double* seconds = nullptr) const;
  // The same inside another plan's step, which provides arena_bytes() of memory and its threads.
  void ExecuteIn(char* arena, const Team&, std::atomic<bool>& overflowed, const void* const* inputs,
                 void* const* outputs, double* seconds = nullptr) const;

  const int threads;

 private:
  enum Home { kArena, kInput, kOutput, kConstant };
  struct Buffer {
    Home home;
    // An offset in the arena, the number of an input or output, or a constant's address.
    int64_t place;
    int64_t bytes = 0;
    int first_step = -1, last_step = -1;
  };
  struct Step {
    std::function<void(const Run&)> run;
    Type type;
    int node;
  };

  // A gap follows each thread's scratch, so that AddressSanitizer can see an overrun.
  int64_t scratch_pitch() const { return scratch_bytes_ + kCacheLineBytes; }
  Tensor NewBuffer(const Buffer&, const Shape&, const Order&, Type);
  void Fence(char* arena, int step) const;

  std::vector<Buffer> buffers_;
  std::vector<Step> steps_;
  std::vector<Storage> constants_;
  // For folding: each buffer's address, or null if it is no constant.
  std::vector<char*> constant_addresses_;
  Tensors outputs_;
  int64_t inputs_ = 0, buffer_bytes_ = 0, scratch_bytes_ = 0;
  int node_ = 0;
  size_t first_step_of_node_ = 0, first_buffer_of_node_ = 0;
};

}  // namespace paddle_kernels::engine
