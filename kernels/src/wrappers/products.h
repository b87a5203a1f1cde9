// The fast path for matmul.
#pragma once

#include "../engine/eager.h"
#include "tensors.h"

namespace paddle_kernels {

// The size of an axis, counted from the last. Missing axes broadcast.
inline int64_t FromEnd(const phi::DDim& shape, int place) {
  return place < shape.size() ? shape[shape.size() - 1 - place] : 1;
}

inline bool Matmul(const CPUContext& context, const DenseTensor& x, const DenseTensor& y,
                   bool transpose_x, bool transpose_y, DenseTensor* out) {
  const phi::DDim &left = x.dims(), &right = y.dims();
  const int rank = std::max(left.size(), right.size());
  const float *a = Input(x), *b = Input(y);
  if (!a || !b || std::min(left.size(), right.size()) < 2 || rank > engine::kMostAxes) return false;
  const int64_t rows = FromEnd(left, !transpose_x), depth = FromEnd(left, transpose_x);
  const int64_t columns = FromEnd(right, transpose_y);
  if (FromEnd(right, !transpose_y) != depth) return false;

  engine::Shape shape;
  for (int place = rank - 1; place > 1; --place) {
    const int64_t first = FromEnd(left, place), second = FromEnd(right, place);
    if (first != second && first != 1 && second != 1) return false;
    shape.push_back(std::max(first, second));
  }
  shape.push_back(rows), shape.push_back(columns);
  if (out->dims() != phi::DDim(shape.begin(), rank)) return false;

  engine::Shape x_shape(left.Get(), left.Get() + left.size());
  const engine::Shape y_shape(right.Get(), right.Get() + right.size());
  // One tall matrix fills the tiles better than a stack of low ones.
  const bool is_one_product = right.size() == 2 && !transpose_x;
  if (is_one_product) x_shape = {x.numel() / depth, depth};
  // A vector holds neighbouring columns of the result, so a narrow one would waste most lanes.
  const double work = 1.0 * (is_one_product ? x.numel() : rows * depth) * columns;
  if (columns < 8 || work < engine::kLeastPlannedWork) return false;

  float* result = Output(context, out, shape.count());
  return result && !Overlap<float>(a, x.numel(), result, shape.count()) &&
         !Overlap<float>(b, y.numel(), result, shape.count()) &&
         engine::MultiplyMatrices(a, x_shape, transpose_x, b, y_shape, transpose_y, result);
}

}  // namespace paddle_kernels
