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

// Reads a long row twice and writes it twice, where the general loop takes six passes. A NaN, or an
// infinite maximum, makes the sum NaN, and with it the whole row.
void SoftmaxOfLongRow(const float* x, float* out, int64_t columns) {
  constexpr int64_t kPiece = 1024;
  const Medium<float> d;
  const float top = Largest(x, columns);
  double sum = 0;
  for (int64_t first = 0; first < columns; first += kPiece) {
    const int64_t count = HWY_MIN(kPiece, columns - first);
    const auto exp = [&](auto v) { return MagnifiedExp(d, Sub(v, Splat(d, top))); };
    Map(d, out + first, count, exp, x + first);
    sum += Sum(out + first, count);
  }
  const float factor = 1 / sum;
  QuickMap(d, out, columns, [&](auto v) { return Mul(v, Splat(d, factor)); }, out);
}

// A row that holds a NaN, or whose maximum is infinite, becomes NaN. `out` must not be x.
void SoftmaxOfRows(const float* x, float* out, int64_t rows, int64_t columns) {
  if (columns >= 16 * Width(Medium<float>())) {
    for (; rows > 0; --rows, x += columns, out += columns) SoftmaxOfLongRow(x, out, columns);
    return;
  }
  if (Softmax(x, out, rows, columns)) return;
  for (; rows > 0; --rows, x += columns, out += columns) {
    if (!Softmax(x, out, 1, columns)) Fill(out, columns, __builtin_nanf(""));
  }
}

}  // namespace
}  // namespace paddle_kernels
