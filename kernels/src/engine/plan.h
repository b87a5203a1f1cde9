// A plan is all that can be settled once the inputs' shapes are known: the steps of a run, and the
// place of each buffer in the arena. It is then only read, so several callers can run it at once.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "pool.h"
#include "target.h"
#include "tensor.h"

namespace paddle_kernels::engine {

// Floats in a cache line. Each buffer starts on one.
constexpr int64_t kLine = 16;
// Work is counted in multiply-adds, and moving one element costs about this many.
constexpr int64_t kWorkPerElement = 16;
// Less work than this is done before another thread could join in.
constexpr int64_t kLeastSharedWork = 1 << 18;

// What a step sees while it runs.
struct Run {
  const Tiles& tiles;
  const Team& team;
  float* const* buffers;
  float* scratch;
  int64_t scratch_pitch;

  float* operator[](const Tensor& x) const { return buffers[x.buffer] + x.offset; }
  float* operator[](const std::optional<Tensor>& x) const { return x ? (*this)[*x] : nullptr; }

  // Calls task(index, scratch) for each index. A task's result must not depend on how the work was
  // divided, which is what gives the same bits on any number of threads.
  template <class F>
  void Share(int64_t count, int64_t work, const F& task) const {
    if (work < kLeastSharedWork) {
      for (int64_t index = 0; index < count; ++index) task(index, scratch);
      return;
    }
    team.Share(count, [&](int64_t i, int member) { task(i, scratch + member * scratch_pitch); });
  }
};

class Plan {
 public:
  explicit Plan(int threads) : tiles(ChosenTiles()), threads(threads) {}

  Tensor Input(const Shape&);
  // The data must outlive the plan.
  Tensor Constant(const float* data, const Shape&);
  Tensor Allocate(const Shape&, const Order&);
  // Makes x the next output, if it is a whole row-major buffer that can move out of the arena.
  bool TryOutput(const Tensor& x);

  // Adds a step, unless `out` is empty. `others` are all the other tensors that it touches.
  void Add(const Tensor& out, std::initializer_list<std::optional<Tensor>> others,
           std::function<void(const Run&)> step);
  // Each thread gets this much memory of its own.
  void NeedScratch(int64_t floats) { scratch_ = std::max(scratch_, RoundUp(floats, kLine)); }
  // The steps added from now on are timed under this number.
  void StartNode(int node) { node_ = node; }
  void PlaceBuffers();

  const std::vector<Shape>& input_shapes() const { return input_shapes_; }
  const std::vector<Shape>& output_shapes() const { return output_shapes_; }
  // If `seconds` is not null, each node's time is added to it.
  void Execute(const float* const* inputs, float* const* outputs, double* seconds) const;

  const Tiles& tiles;
  const int threads;

 private:
  enum Home { kArena, kInput, kOutput, kConstant };
  struct Buffer {
    Home home;
    // An offset in the arena, or the number of an input or output.
    int64_t place, floats;
    const float* constant = nullptr;
    int first_step = -1, last_step = -1;
  };
  struct Step {
    std::function<void(const Run&)> run;
    int node;
  };

  Tensor NewBuffer(const Buffer&, const Shape&, const Order&);
  void Fence(float* arena, int step) const;

  std::vector<Buffer> buffers_;
  std::vector<Step> steps_;
  std::vector<Shape> input_shapes_, output_shapes_;
  int64_t arena_ = 0, scratch_ = 0;
  int node_ = 0;
};

}  // namespace paddle_kernels::engine
