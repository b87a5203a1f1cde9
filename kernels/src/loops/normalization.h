// batch_norm in inference, layer_norm and softmax.
#pragma once

#include "functions.h"

namespace paddle_kernels {
namespace {

// Where an image is short, its factors are written out for many images, to make one long row.
bool ScaleShortImages(const float* x, const float* factor, const float* offset, float* out,
                      int64_t outer, int64_t channels, int64_t inner) {
  // Any 16 images are a whole number of 512-bit vectors.
  const int64_t image = channels * inner, row = image * 16 * HWY_MAX(16 / image, 1);
  const Scratch<float> factors(row), offsets(row);
  if (!factors || !offsets) return false;
  for (int64_t i = 0; i < row;) {
    for (int64_t channel = 0; channel < channels; ++channel) {
      for (const int64_t end = i + inner; i < end; ++i) {
        factors[i] = factor[channel], offsets[i] = offset[channel];
      }
    }
  }
  const auto affine = [](auto v, auto a, auto b) { return MulAdd(v, a, b); };
  for (int64_t left = outer * image; left > 0; left -= row, x += row, out += row) {
    QuickMap(Wide<float>(), out, HWY_MIN(left, row), affine, x, &*factors, &*offsets);
  }
  return true;
}

bool BatchNorm(const float* x, const float* mean, const float* variance, const float* scale,
               const float* bias, float epsilon, float* out, int64_t outer, int64_t channels,
               int64_t inner) {
  const Wide<float> d;
  const Scratch<float> factors(channels), offsets(channels);
  if (!factors || !offsets) return false;
  float *const factor = factors, *const offset = offsets;
  const auto inverse_deviation = [&](auto v) {
    return Div(Set(d, 1), Sqrt(Add(v, Set(d, epsilon))));
  };
  Map(d, factor, channels, inverse_deviation, variance);
  if (scale) Map(d, factor, channels, [](auto a, auto b) { return Mul(a, b); }, factor, scale);
  Map(d, offset, channels, [](auto a, auto b) { return Neg(Mul(a, b)); }, factor, mean);
  if (bias) Map(d, offset, channels, [](auto a, auto b) { return Add(a, b); }, offset, bias);

  if (channels * inner < 64 && outer >= 64) {
    return ScaleShortImages(x, factor, offset, out, outer, channels, inner);
  }
  for (; outer > 0; --outer) {
    if (inner == 1) {
      const auto affine = [](auto v, auto a, auto b) { return MulAdd(v, a, b); };
      QuickMap(d, out, channels, affine, x, factor, offset);
      x += channels, out += channels;
      continue;
    }
    for (int64_t i = 0; i < channels; ++i, x += inner, out += inner) {
      const float a = factor[i], b = offset[i];
      QuickMap(d, out, inner, [&](auto v) { return MulAdd(v, Set(d, a), Set(d, b)); }, x);
    }
  }
  return true;
}

// Rows go through each step in blocks that fit the cache. The CPU then overlaps short rows.
int64_t RowsInBlock(int64_t columns) { return HWY_MAX(2048 / columns, 1); }

void MeasureRows(const float* x, float* mean, float* variance, int64_t rows, int64_t columns) {
  const Wide<float> d;
  for (int64_t row = 0; row < rows; ++row) mean[row] = Sum(x + row * columns, columns) / columns;
  for (int64_t row = 0; row < rows; ++row) {
    const float centre = mean[row];
    const auto square = [&](auto v) {
      const auto distance = Sub(v, Set(d, centre));
      return Mul(distance, distance);
    };
    variance[row] = SumOf(x + row * columns, columns, centre, square) / columns;
  }
}

void LayerNorm(const float* x, const float* scale, const float* bias, float epsilon, float* out,
               float* mean, float* variance, int64_t rows, int64_t columns) {
  const Medium<float> d;
  const int64_t block = RowsInBlock(columns);
  for (int64_t row = 0, measured = 0; row < rows; ++row, x += columns, out += columns) {
    if (row == measured) {
      measured = HWY_MIN(row + block, rows);
      MeasureRows(x, mean + row, variance + row, measured - row, columns);
    }
    const float centre = mean[row], factor = 1 / __builtin_sqrtf(variance[row] + epsilon);
    const auto normal = [&](auto v) { return Mul(Sub(v, Set(d, centre)), Set(d, factor)); };
    if (scale && bias) {
      const auto affine = [&](auto v, auto a, auto b) { return MulAdd(normal(v), a, b); };
      Map(d, out, columns, affine, x, scale, bias);
      continue;
    }
    Map(d, out, columns, normal, x);
    if (scale) Map(d, out, columns, [](auto v, auto a) { return Mul(v, a); }, out, scale);
    if (bias) Map(d, out, columns, [](auto v, auto b) { return Add(v, b); }, out, bias);
  }
}

template <typename T>
bool Softmax(const T* x, T* out, int64_t rows, int64_t columns) {
  const Wide<T> wide;
  const Medium<T> d;
  // What Paddle makes of a NaN, or of a row whose maximum is infinite, depends on the CPU and on
  // the row's length. `out` may be x, so the loop must decline before it writes.
  const Scratch<T> tops(rows);
  if (!tops || HasNaN(x, rows * columns)) return false;
  for (int64_t row = 0; row < rows; ++row) {
    tops[row] = Largest(x + row * columns, columns);
    if (__builtin_isinf(tops[row])) return false;
  }
  // exp is the costly step. It runs over a block of rows at once, so that short rows fill vectors.
  const int64_t block = RowsInBlock(columns);
  for (int64_t first = 0; first < rows; first += block) {
    const int64_t begin = first * columns, end = HWY_MIN(first + block, rows) * columns;
    for (int64_t i = begin, row = first; i < end; i += columns, ++row) {
      const T top = tops[row];
      Map(wide, out + i, columns, [&](auto v) { return Sub(v, Set(wide, top)); }, x + i);
    }
    // The division by the sum takes the factor out again.
    const auto exp = [&](auto v) { return MagnifiedExp(d, v); };
    Map(d, out + begin, end - begin, exp, out + begin);
    for (int64_t i = begin; i < end; i += columns) {
      const T factor = 1 / Sum(out + i, columns);
      Map(wide, out + i, columns, [&](auto v) { return Mul(v, Set(wide, factor)); }, out + i);
    }
  }
  return true;
}

}  // namespace
}  // namespace paddle_kernels
