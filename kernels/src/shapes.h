// Turns an operator's shapes into the arguments of the loops. This is baseline code.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "loops.h"

namespace paddle_kernels {

// Adds an innermost axis. It is merged with the one before if both arrays have one step for the
// two, so that the innermost loop is as long as it can be.
inline void AppendAxis(Walk& walk, int64_t size, int64_t x_step, int64_t y_step) {
  if (size == 1) return;
  const int last = walk.rank - 1;
  if (last >= 0 && walk.x_step[last] == x_step * size && walk.y_step[last] == y_step * size) {
    size *= walk.size[--walk.rank];
  }
  walk.size[walk.rank] = size;
  walk.x_step[walk.rank] = x_step;
  walk.y_step[walk.rank++] = y_step;
}

// Call this after the last axis. A walk of one element still gets an axis.
inline Walk Completed(Walk walk) {
  if (walk.rank == 0) walk = {1, {1}, {1}, {1}};
  walk.row_axis = std::max(walk.rank - 2, 0);
  return walk;
}

// Broadcasts as numpy does. Gives nothing if the shapes do not fit, or if either is empty.
inline std::optional<Walk> Broadcast(const int64_t* x_shape, int x_rank, const int64_t* y_shape,
                                     int y_rank) {
  int64_t x_step = 1, y_step = 1;
  const int rank = std::max(x_rank, y_rank);
  if (rank > kMaxRank) return {};
  Walk axes;
  for (int axis = rank - 1; axis >= 0; --axis) {
    const int64_t x_size = --x_rank >= 0 ? x_shape[x_rank] : 1;
    const int64_t y_size = --y_rank >= 0 ? y_shape[y_rank] : 1;
    if (x_size < 1 || y_size < 1 || (x_size != y_size && x_size != 1 && y_size != 1)) return {};
    axes.size[axis] = std::max(x_size, y_size);
    axes.x_step[axis] = x_size == 1 ? 0 : x_step;
    axes.y_step[axis] = y_size == 1 ? 0 : y_step;
    x_step *= x_size;
    y_step *= y_size;
  }
  Walk walk{};
  for (int axis = 0; axis < rank; ++axis) {
    AppendAxis(walk, axes.size[axis], axes.x_step[axis], axes.y_step[axis]);
  }
  return Completed(walk);
}

// The walk that gathers a dense array with its axes in a new order. Negative axes count from the
// end. Gives nothing unless `order` names each axis once.
inline std::optional<Walk> Transposition(const int64_t* shape, const int* order, int rank) {
  if (rank > kMaxRank) return {};
  int64_t dense[kMaxRank];
  for (int64_t axis = rank - 1, step = 1; axis >= 0; step *= shape[axis--]) dense[axis] = step;
  Walk walk{};
  unsigned seen = 0;
  for (int axis = 0; axis < rank; ++axis) {
    const int from = order[axis] < 0 ? order[axis] + rank : order[axis];
    if (from < 0 || from >= rank || (seen >> from & 1)) return {};
    seen |= 1u << from;
    AppendAxis(walk, shape[from], dense[from], 0);
  }
  walk = Completed(walk);
  // If a block's rows are neighbours in the input, it uses the whole of each cache line it reads.
  for (int axis = 0; axis < walk.rank - 1; ++axis) {
    if (walk.x_step[axis] == 1) walk.row_axis = axis;
  }
  return walk;
}

// For each output row or column: the two inputs that it lies between, and the second one's weight.
struct Samples {
  int64_t in, out;
  const int32_t* first;
  const int32_t* second;
  const float* weight;
};

// Owns the arrays that a Samples points to. `ratio` is the input's distance between two outputs.
class SampleTable {
 public:
  static SampleTable Nearest(int64_t in, int64_t out, float ratio, bool align_corners) {
    SampleTable table(in);
    for (int64_t i = 0; i < out; ++i) {
      const float position = ratio * i;
      table.first_.push_back(table.Inside(align_corners ? position + 0.5 : position));
    }
    return table;
  }

  // With `half_pixel`, a sample stands for the middle of its pixel rather than for its corner.
  static SampleTable Linear(int64_t in, int64_t out, float ratio, bool half_pixel) {
    SampleTable table(in);
    for (int64_t i = 0; i < out; ++i) {
      // Paddle picks the neighbours before it rounds the position to a float.
      const double position = std::max(half_pixel ? ratio * (i + 0.5) - 0.5 : ratio * i, 0.0);
      const int32_t first = table.Inside(position);
      table.first_.push_back(first);
      table.second_.push_back(table.Inside(first + 1));
      table.weight_.push_back(static_cast<float>(position) - first);
    }
    return table;
  }

  Samples samples() const {
    return {in_, static_cast<int64_t>(first_.size()), first_.data(), second_.data(),
            weight_.data()};
  }

 private:
  explicit SampleTable(int64_t in) : in_(in) {}
  int32_t Inside(double position) const { return std::min<double>(position, in_ - 1); }

  int64_t in_;
  std::vector<int32_t> first_, second_;
  std::vector<float> weight_;
};

}  // namespace paddle_kernels
