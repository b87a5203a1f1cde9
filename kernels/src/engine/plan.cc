#include "plan.h"

#include <chrono>
#include <cstring>

#include "arena.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace paddle_kernels::engine {
namespace {

const EngineLoops* LoopsIfAny(Type type) {
  return HasVectorLoops(type) ? &LoopsFor(type) : nullptr;
}

}  // namespace

void Plan::CheckSize(const Shape& shape) {
  // Below this, no product of sizes can overflow.
  constexpr double kLargest = 1e12;
  double count = 1;
  for (const int64_t size : shape) count *= std::max<int64_t>(size, 1);
  Require(count < kLargest, "a tensor of the shape ", shape, " is too large");
}

Tensor Plan::NewBuffer(const Buffer& buffer, const Shape& shape, const Order& order, Type type) {
  CheckSize(shape);
  buffers_.push_back(buffer);
  buffers_.back().bytes = shape.count() * SizeOf(type);
  constant_addresses_.push_back(buffer.home == kConstant ? reinterpret_cast<char*>(buffer.place)
                                                         : nullptr);
  return {static_cast<int>(buffers_.size()) - 1, type, 0, shape, DenseStrides(shape, order)};
}

Tensor Plan::Input(const Shape& shape, Type type) {
  return NewBuffer({kInput, inputs_++}, shape, RowMajor(shape.rank()), type);
}

Tensor Plan::Constant(const void* data, const Shape& shape, Type type) {
  return NewBuffer({kConstant, reinterpret_cast<intptr_t>(data)}, shape, RowMajor(shape.rank()),
                   type);
}

Tensor Plan::CopyOfConstant(const void* data, const Shape& shape, Type type) {
  char* copy = constants_.emplace_back(shape.count(), type).data();
  std::copy_n(static_cast<const char*>(data), shape.count() * SizeOf(type), copy);
  return Constant(copy, shape, type);
}

Tensor Plan::Zeros(int64_t count, Type type) {
  return Constant(constants_.emplace_back(count, type).data(), {count}, type);
}

Tensor Plan::Allocate(const Shape& shape, const Order& order, Type type) {
  return NewBuffer({kArena, 0}, shape, order, type);
}

bool Plan::TryOutput(const Tensor& x) {
  Buffer& buffer = buffers_[x.buffer];
  const bool is_whole = buffer.bytes == x.count() * SizeOf(x.type);
  if (buffer.home != kArena || !is_whole || !IsDense(x, RowMajor(x.rank()))) return false;
  buffer.home = kOutput;
  buffer.place = outputs_.size();
  outputs_.push_back(x);
  return true;
}

void Plan::Add(const Tensor& out, const std::vector<std::optional<Tensor>>& others,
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
  steps_.push_back({std::move(step), out.type, node_});
}

void Plan::StartNode(int node) {
  node_ = node;
  first_step_of_node_ = steps_.size();
  first_buffer_of_node_ = buffers_.size();
}

void Plan::FoldNode() {
  // The plan keeps every folded result. A larger one is computed in the arena, in each run.
  constexpr int64_t kLargestFoldedBytes = 1 << 18;
  int64_t bytes = 0;
  for (size_t i = first_buffer_of_node_; i < buffers_.size(); ++i) {
    if (buffers_[i].home == kArena) bytes += buffers_[i].bytes;
  }
  // An overflow can be handled only in a run.
  const auto may_overflow = [](const Step& step) { return step.type == Type::kFloat16; };
  if (bytes > kLargestFoldedBytes ||
      std::any_of(steps_.begin() + first_step_of_node_, steps_.end(), may_overflow))
    return;
  for (size_t i = first_buffer_of_node_; i < buffers_.size(); ++i) {
    if (buffers_[i].home != kArena) continue;
    constant_addresses_[i] = constants_.emplace_back(buffers_[i].bytes, Type::kBool).data();
    buffers_[i].home = kConstant;
    buffers_[i].place = reinterpret_cast<intptr_t>(constant_addresses_[i]);
  }
  if (steps_.size() == first_step_of_node_) return;
  const Arena scratch(scratch_bytes_);
  std::atomic<bool> unused;
  for (size_t i = first_step_of_node_; i < steps_.size(); ++i) {
    steps_[i].run({LoopsIfAny(steps_[i].type), Team::Alone(), constant_addresses_.data(),
                   scratch.data(), 0, false, unused});
  }
  steps_.resize(first_step_of_node_);
}

Shape Plan::Integers(const Tensor& x) const {
  Require(IsConstant(x), "a size depends on the values of a large tensor");
  Shape numbers;
  WithType(x.type, [&](auto zero) {
    const auto* data = reinterpret_cast<const decltype(zero)*>(constant_addresses_[x.buffer]);
    for (int64_t i = 0; i < x.count(); ++i) {
      numbers.push_back(data[x.offset + OffsetOf(x, x.rank(), i)]);
    }
  });
  return numbers;
}

// The largest buffers choose first. Each takes the lowest gap that is free for all of its life.
void Plan::PlaceBuffers() {
  std::vector<Buffer*> waiting, placed;
  for (Buffer& buffer : buffers_) {
    if (buffer.home == kArena && buffer.first_step >= 0) waiting.push_back(&buffer);
  }
  std::stable_sort(waiting.begin(), waiting.end(),
                   [](const Buffer* a, const Buffer* b) { return a->bytes > b->bytes; });
  const auto room = [](const Buffer* buffer) {
    return RoundUp(buffer->bytes + 1, kCacheLineBytes);
  };
  for (Buffer* buffer : waiting) {
    for (const Buffer* other : placed) {
      if (other->last_step < buffer->first_step || other->first_step > buffer->last_step) continue;
      if (other->place >= buffer->place + room(buffer)) break;
      buffer->place = std::max(buffer->place, other->place + room(other));
    }
    const auto lower = [](const Buffer* a, const Buffer* b) { return a->place < b->place; };
    placed.insert(std::upper_bound(placed.begin(), placed.end(), buffer, lower), buffer);
    buffer_bytes_ = std::max(buffer_bytes_, buffer->place + room(buffer));
  }
}

// Has AddressSanitizer forbid all of the arena but the step's live buffers. After the last step,
// all of it is allowed again.
void Plan::Fence([[maybe_unused]] char* arena, [[maybe_unused]] int step) const {
#ifdef __SANITIZE_ADDRESS__
  if (step == static_cast<int>(steps_.size())) {
    return ASAN_UNPOISON_MEMORY_REGION(arena, arena_bytes());
  }
  ASAN_POISON_MEMORY_REGION(arena, buffer_bytes_);
  for (int member = 0; member < threads; ++member) {
    ASAN_POISON_MEMORY_REGION(arena + buffer_bytes_ + member * scratch_pitch() + scratch_bytes_,
                              kCacheLineBytes);
  }
  for (const Buffer& buffer : buffers_) {
    if (buffer.home == kArena && buffer.first_step <= step && step <= buffer.last_step) {
      ASAN_UNPOISON_MEMORY_REGION(arena + buffer.place, buffer.bytes);
    }
  }
#endif
}

bool Plan::Execute(const void* const* inputs, void* const* outputs, double* seconds) const {
  const Arena arena(arena_bytes());
  std::atomic<bool> overflowed{false};
  ExecuteIn(arena.data(), Team(threads), overflowed, inputs, outputs, seconds);
  return !overflowed;
}

void Plan::ExecuteIn(char* arena, const Team& team, std::atomic<bool>& overflowed,
                     const void* const* inputs, void* const* outputs, double* seconds) const {
  std::vector<char*> addresses = constant_addresses_;
  for (size_t i = 0; i < buffers_.size(); ++i) {
    const Buffer& buffer = buffers_[i];
    if (buffer.home == kConstant) continue;
    const void* address = buffer.home == kArena   ? arena + buffer.place
                          : buffer.home == kInput ? inputs[buffer.place]
                                                  : outputs[buffer.place];
    addresses[i] = static_cast<char*>(const_cast<void*>(address));
  }
  Run run{nullptr,         team,  addresses.data(), arena + buffer_bytes_,
          scratch_pitch(), false, overflowed};
  using Clock = std::chrono::steady_clock;
  int done = 0;
  try {
    for (const Step& step : steps_) {
      if (overflowed) break;
      Fence(arena, done++);
      const Clock::time_point start = seconds ? Clock::now() : Clock::time_point();
      run.loops = LoopsIfAny(step.type), run.is_watched = step.type == Type::kFloat16;
      step.run(run);
      if (seconds) {
        seconds[step.node] += std::chrono::duration<double>(Clock::now() - start).count();
      }
    }
  } catch (...) {
    Fence(arena, steps_.size());
    throw;
  }
  Fence(arena, steps_.size());
}

}  // namespace paddle_kernels::engine
