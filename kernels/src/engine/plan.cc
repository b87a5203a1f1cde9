#include "plan.h"

#include <chrono>

#include "arena.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace paddle_kernels::engine {

Tensor Plan::NewBuffer(const Buffer& buffer, const Shape& shape, const Order& order) {
  // Below this, no product of sizes can overflow.
  constexpr double kLargest = 1e12;
  double count = 1;
  for (const int64_t size : shape) count *= std::max<int64_t>(size, 1);
  Require(count < kLargest, "a tensor of the shape ", shape, " is too large");
  buffers_.push_back(buffer);
  return {static_cast<int>(buffers_.size()) - 1, 0, shape, DenseStrides(shape, order)};
}

Tensor Plan::Input(const Shape& shape) {
  const int64_t number = input_shapes_.size();
  input_shapes_.push_back(shape);
  return NewBuffer({kInput, number, 0}, shape, RowMajor(shape.rank()));
}

Tensor Plan::Constant(const float* data, const Shape& shape) {
  return NewBuffer({kConstant, 0, 0, data}, shape, RowMajor(shape.rank()));
}

Tensor Plan::Allocate(const Shape& shape, const Order& order) {
  const Tensor tensor = NewBuffer({kArena, 0, 0}, shape, order);
  buffers_.back().floats = shape.count();
  return tensor;
}

bool Plan::TryOutput(const Tensor& x) {
  Buffer& buffer = buffers_[x.buffer];
  if (buffer.home != kArena || buffer.floats != x.count() || !IsDense(x, RowMajor(x.rank()))) {
    return false;
  }
  buffer.home = kOutput;
  buffer.place = output_shapes_.size();
  output_shapes_.push_back(x.shape);
  return true;
}

void Plan::Add(const Tensor& out, std::initializer_list<std::optional<Tensor>> others,
               std::function<void(const Run&)> step) {
  if (out.count() == 0) return;
  const auto touch = [&](const Tensor& tensor) {
    Buffer& buffer = buffers_[tensor.buffer];
    buffer.last_step = steps_.size();
    if (buffer.first_step < 0) buffer.first_step = buffer.last_step;
  };
  touch(out);
  for (const auto& other : others) {
    if (other) touch(*other);
  }
  steps_.push_back({std::move(step), node_});
}

// The largest buffers choose first. Each takes the lowest gap that is free for all of its life.
void Plan::PlaceBuffers() {
  std::vector<Buffer*> waiting, placed;
  for (Buffer& buffer : buffers_) {
    if (buffer.home == kArena && buffer.first_step >= 0) waiting.push_back(&buffer);
  }
  std::stable_sort(waiting.begin(), waiting.end(),
                   [](const Buffer* a, const Buffer* b) { return a->floats > b->floats; });
  const auto room = [](const Buffer* buffer) { return RoundUp(buffer->floats + 1, kLine); };
  for (Buffer* buffer : waiting) {
    for (const Buffer* other : placed) {
      if (other->last_step < buffer->first_step || other->first_step > buffer->last_step) continue;
      if (other->place >= buffer->place + room(buffer)) break;
      buffer->place = std::max(buffer->place, other->place + room(other));
    }
    const auto lower = [](const Buffer* a, const Buffer* b) { return a->place < b->place; };
    placed.insert(std::upper_bound(placed.begin(), placed.end(), buffer, lower), buffer);
    arena_ = std::max(arena_, buffer->place + room(buffer));
  }
}

// Has AddressSanitizer forbid all of the arena but the step's live buffers. After the last step,
// all is allowed again.
void Plan::Fence([[maybe_unused]] float* arena, [[maybe_unused]] int step) const {
#ifdef __SANITIZE_ADDRESS__
  if (step == static_cast<int>(steps_.size())) {
    return ASAN_UNPOISON_MEMORY_REGION(arena,
                                       (arena_ + threads * (scratch_ + kLine)) * sizeof *arena);
  }
  ASAN_POISON_MEMORY_REGION(arena, arena_ * sizeof *arena);
  for (int member = 1; member <= threads; ++member) {
    ASAN_POISON_MEMORY_REGION(arena + arena_ + member * (scratch_ + kLine) - kLine,
                              kLine * sizeof *arena);
  }
  for (const Buffer& buffer : buffers_) {
    if (buffer.home == kArena && buffer.first_step <= step && step <= buffer.last_step) {
      ASAN_UNPOISON_MEMORY_REGION(arena + buffer.place, buffer.floats * sizeof *arena);
    }
  }
#endif
}

void Plan::Execute(const float* const* inputs, float* const* outputs, double* seconds) const {
  const Arena arena(arena_ + threads * (scratch_ + kLine));
  std::vector<float*> addresses;
  addresses.reserve(buffers_.size());
  for (const Buffer& buffer : buffers_) {
    const float* address = buffer.home == kArena    ? arena.data() + buffer.place
                           : buffer.home == kInput  ? inputs[buffer.place]
                           : buffer.home == kOutput ? outputs[buffer.place]
                                                    : buffer.constant;
    addresses.push_back(const_cast<float*>(address));
  }
  const Team team(threads);
  const Run run{tiles, team, addresses.data(), arena.data() + arena_, scratch_ + kLine};
  using Clock = std::chrono::steady_clock;
  int done = 0;
  for (const Step& step : steps_) {
    Fence(arena.data(), done++);
    const Clock::time_point start = seconds ? Clock::now() : Clock::time_point();
    step.run(run);
    if (seconds) seconds[step.node] += std::chrono::duration<double>(Clock::now() - start).count();
  }
  Fence(arena.data(), done);
}

}  // namespace paddle_kernels::engine
