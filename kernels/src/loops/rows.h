// Sums, layer norms and softmax, along dense rows.
#pragma once

#include "channels.h"
#include "normalization.h"

namespace paddle_kernels {
namespace {

void SumRows(const float* x, float divisor, float* out, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row) out[row] = Sum(x + row * columns, columns) / divisor;
}

void NormalizeRows(const float* x, const float* scale, const float* bias, float epsilon, float* out,
                   int64_t rows, int64_t columns) {
  constexpr int64_t kRows = 64;
  float mean[kRows], variance[kRows];
  for (; rows > 0; rows -= kRows, x += kRows * columns, out += kRows * columns) {
    LayerNorm(x, scale, bias, epsilon, out, mean, variance, HWY_MIN(rows, kRows), columns);
  }
}

// A row that holds a NaN, or whose maximum is infinite, becomes NaN. `out` must not be x.
void SoftmaxOfRows(const float* x, float* out, int64_t rows, int64_t columns) {
  if (Softmax(x, out, rows, columns)) return;
  for (; rows > 0; --rows, x += columns, out += columns) {
    if (!Softmax(x, out, 1, columns)) Fill(out, columns, __builtin_nanf(""));
  }
}

}  // namespace
}  // namespace paddle_kernels
