// Arithmetic with broadcasting, and transposes: the loops that follow a Walk.
#pragma once

#include "copy.h"

namespace paddle_kernels {
namespace {

// Counts through a walk's outer axes, and keeps the place in x, y and a dense output.
// The caller covers the last axis and one other, the rows, by itself.
struct OuterAxes {
  explicit OuterAxes(const Walk& walk) : walk(walk) {
    for (int64_t axis = walk.rank - 1, step = 1; axis >= 0; step *= walk.size[axis--]) {
      out_step[axis] = step;
      index[axis] = 0;
    }
  }

  bool Advance() {
    for (int axis = walk.rank - 2; axis >= 0; --axis) {
      if (axis == walk.row_axis) continue;
      const int64_t move = index[axis] + 1 < walk.size[axis] ? 1 : -index[axis];
      index[axis] += move;
      x += move * walk.x_step[axis];
      y += move * walk.y_step[axis];
      out += move * out_step[axis];
      if (move == 1) return true;
    }
    return false;
  }

  const Walk& walk;
  int64_t index[kMaxRank], out_step[kMaxRank];
  int64_t x = 0, y = 0, out = 0;
};

template <Binary kOp, class V>
PADDLE_KERNELS_INLINE V Calculate(V x, V y) {
  if constexpr (kOp == kAdd) return Add(x, y);
  if constexpr (kOp == kSubtract) return Sub(x, y);
  if constexpr (kOp == kMultiply) return Mul(x, y);
  if constexpr (kOp == kDivide) return Div(x, y);
}

template <Binary kOp, typename T>
void BinaryLoop(const T* x, const T* y, T* out, const Walk& walk) {
  const Wide<T> d;
  const int last = walk.rank - 1, row_axis = walk.row_axis;
  const int64_t columns = walk.size[last], rows = last ? walk.size[row_axis] : 1;
  const int64_t x_pitch = walk.x_step[row_axis], y_pitch = walk.y_step[row_axis];
  const bool x_repeats = walk.x_step[last] == 0, y_repeats = walk.y_step[last] == 0;
  OuterAxes at(walk);
  do {
    const T *a = x + at.x, *b = y + at.y;
    for (int64_t row = 0; row < rows; ++row, a += x_pitch, b += y_pitch, out += columns) {
      if (y_repeats) {
        Map(d, out, columns, [d, b = *b](auto v) { return Calculate<kOp>(v, Set(d, b)); }, a);
      } else if (x_repeats) {
        Map(d, out, columns, [d, a = *a](auto v) { return Calculate<kOp>(Set(d, a), v); }, b);
      } else {
        QuickMap(d, out, columns, [](auto u, auto v) { return Calculate<kOp>(u, v); }, a, b);
      }
    }
  } while (at.Advance());
}

void Gather(const float* x, float* out, const Walk& walk) {
  const int last = walk.rank - 1, row_axis = walk.row_axis;
  const int64_t rows = last ? walk.size[row_axis] : 1;
  OuterAxes at(walk);
  do {
    CopyRows(x + at.x, walk.x_step[row_axis], walk.x_step[last], out + at.out,
             at.out_step[row_axis], rows, walk.size[last]);
  } while (at.Advance());
}

}  // namespace
}  // namespace paddle_kernels
