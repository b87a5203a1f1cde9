// 3x3 convolutions by Winograd's F(2x2, 3x3), from Lavin and Gray: https://arxiv.org/abs/1509.09308
//
// A tile of 2x2 outputs then takes 16 products for each pair of channels, where im2col takes 36.
// The filters and the tiles are each turned into 16 terms. BLAS multiplies each term's two
// matrices, and sums of the products are the outputs. Larger tiles save more, but lose digits.
#pragma once

#include "convolution_sizes.h"

namespace paddle_kernels {
namespace {

constexpr int64_t kTerms = 16;

// Turns each three weights into four terms, and writes those `step` apart.
void SpreadWeights(const float* weights, int64_t triples, float* terms, int64_t step) {
  const Narrow<float> d;
  const auto half = Set(d, 0.5f);
  for (int64_t i = 0; i < triples; i += Width(d)) {
    Vec<decltype(d)> a, b, c;
    LoadInterleaved3(d, weights + 3 * i, a, b, c);
    const auto ends = Mul(Add(a, c), half);
    StoreU(a, d, terms + i);
    StoreU(MulAdd(b, half, ends), d, terms + i + step);
    StoreU(NegMulAdd(b, half, ends), d, terms + i + 2 * step);
    StoreU(c, d, terms + i + 3 * step);
  }
}

// Writes one array of `count` values for each term.
bool TransformFilters(const float* filters, int64_t count, float* terms) {
  // A piece stays in the cache between its two passes. The last one overlaps the one before it.
  const int64_t piece = RoundUp(256, Width(Narrow<float>()));
  const Scratch<float> by_column(4 * 3 * piece);
  if (!by_column || count < piece) return false;
  for (int64_t done = 0; done < count; done += piece) {
    const int64_t first = HWY_MIN(done, count - piece);
    SpreadWeights(filters + 9 * first, 3 * piece, by_column, 3 * piece);
    for (int64_t i = 0; i < 4; ++i) {
      SpreadWeights(by_column + i * 3 * piece, piece, terms + i * count + first, 4 * count);
    }
  }
  return true;
}

constexpr auto kPlus = [](auto a, auto b) { return Add(a, b); };
constexpr auto kMinus = [](auto a, auto b) { return Sub(a, b); };

// Four of the terms of every tile, each from the same two rows of the tile's 4x4 inputs.
template <class F>
[[gnu::flatten]] PADDLE_KERNELS_INLINE void TransformRows(const PaddedPlane& plane, int first,
                                                          int second, F combine, float* terms,
                                                          int64_t step) {
  const Medium<float> d;
  const float *upper[4], *lower[4];
  for (int column = 0; column < 4; ++column) {
    upper[column] = plane.tap(4 * first + column);
    lower[column] = plane.tap(4 * second + column);
  }
  for (int64_t i = 0, run = plane.run(); i < run; i += Width(d)) {
    const auto at = [&](int column) {
      return combine(LoadU(d, upper[column] + i), LoadU(d, lower[column] + i));
    };
    const auto b = at(1), c = at(2);
    StoreU(Sub(at(0), c), d, terms + i);
    StoreU(Add(b, c), d, terms + i + step);
    StoreU(Sub(c, b), d, terms + i + 2 * step);
    StoreU(Sub(b, at(3)), d, terms + i + 3 * step);
  }
}

void TransformTiles(const PaddedPlane& plane, float* terms, int64_t step) {
  TransformRows(plane, 0, 2, kMinus, terms, step);
  TransformRows(plane, 1, 2, kPlus, terms + 4 * step, step);
  TransformRows(plane, 2, 1, kMinus, terms + 8 * step, step);
  TransformRows(plane, 1, 3, kMinus, terms + 12 * step, step);
}

// One row of every tile's outputs, from three rows of its products.
template <class F>
[[gnu::flatten]] PADDLE_KERNELS_INLINE void SumProducts(const float* products, int64_t step,
                                                        int64_t tiles, F combine, float* pairs) {
  // Highway interleaves no wider vectors on RVV.
  const Narrow<float> d;
  for (int64_t i = 0; i < tiles; i += Width(d)) {
    const auto at = [&](int column) {
      const float* top = products + column * step + i;
      return combine(combine(LoadU(d, top), LoadU(d, top + 4 * step)), LoadU(d, top + 8 * step));
    };
    const auto b = at(1), c = at(2);
    StoreInterleaved2(Add(Add(at(0), b), c), Sub(Sub(b, c), at(3)), d, pairs + 2 * i);
  }
}

// Writes `rows` rows of one channel. `pairs` is room for two outputs of each tile.
void WriteTiles(const float* products, int64_t step, const PaddedPlane& plane, float* pairs,
                float* out, int64_t rows, int64_t columns) {
  SumProducts(products, step, plane.run(), kPlus, pairs);
  CopyRows(pairs, 2 * plane.pitch(), 1, out, 2 * columns, DivideUp(rows, 2), columns);
  SumProducts(products + 4 * step, step, plane.run(), kMinus, pairs);
  CopyRows(pairs, 2 * plane.pitch(), 1, out + columns, 2 * columns, rows / 2, columns);
}

// On a small image, or with few channels, making the terms costs more than they save.
bool SuitsTiles(const Convolution& c) {
  const auto suits = [](const Axis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1 && axis.out >= 14;
  };
  return suits(c.height) && suits(c.width) && c.in_channels >= 32 * c.groups &&
         c.out_channels >= 16 * c.groups;
}

// A tile is a window of 4 that moves by 2.
Axis TileAxis(const Axis& axis) { return {axis.in, DivideUp(axis.out, 2), 4, 2, axis.pad, 1}; }

// Enough for BLAS to reach its speed, and few enough to stay in the cache.
constexpr int64_t kTilesInBand = 128;

bool ConvolveInTiles(const float* x, const float* filter, float* out, const Convolution& c,
                     Gemm gemm) {
  if (!SuitsTiles(c)) return false;
  const int64_t ins = c.in_channels / c.groups, outs = c.out_channels / c.groups;
  const int64_t filters = c.out_channels * ins;
  const Axis height = TileAxis(c.height), width = TileAxis(c.width);
  const int64_t rows = EvenShare(height.out, DivideUp(kTilesInBand, width.out + 1));
  // A tap's run has one unused element between its rows, and is read in whole vectors.
  const int64_t pitch = RoundUp(rows * (width.out + 1) - 1, HWY_MAX(kLine, Width(Medium<float>())));
  // The extra line keeps the matrices from competing for the same places in the cache.
  const int64_t step = HWY_MAX(ins, outs) * pitch + kLine;
  if (HWY_MAX(kTerms * filters, (kTerms + 1) * step) > ScratchLimit(c)) return false;
  const Scratch<float> weights(kTerms * filters), products((kTerms + 1) * step), pairs(2 * pitch);
  if (!weights || !products || !pairs || !TransformFilters(filter, filters, weights)) return false;
  // Each term's product overwrites the term before it, which halves the memory in use.
  float* const terms = products + step;

  for (int64_t top = 0; top < height.out; top += rows) {
    PaddedPlane plane(Band(height, top, rows), width, 0, ScratchLimit(c));
    if (!plane.usable()) return false;
    const int64_t out_rows = HWY_MIN(2 * rows, c.height.out - 2 * top);
    for (int64_t i = 0; i < c.batch * c.groups; ++i) {
      for (int64_t channel = 0; channel < ins; ++channel) {
        plane.Read(x + (i * ins + channel) * InPlane(c));
        TransformTiles(plane, terms + channel * pitch, step);
      }
      const float* group = weights + i % c.groups * outs * ins;
      for (int64_t term = 0; term < kTerms; ++term) {
        gemm(kRowMajor, kAsIs, kAsIs, outs, plane.run(), ins, 1, group + term * filters, ins,
             terms + term * step, pitch, 0, products + term * step, pitch);
      }
      for (int64_t channel = 0; channel < outs; ++channel) {
        float* band = out + (i * outs + channel) * OutPlane(c) + 2 * top * c.width.out;
        WriteTiles(products + channel * pitch, step, plane, pairs, band, out_rows, c.width.out);
        // The differences turn an infinity into NaN, and can overflow where the true sum does not.
        if (!__builtin_isfinite(Sum(band, out_rows * c.width.out))) return false;
      }
    }
  }
  return true;
}

}  // namespace
}  // namespace paddle_kernels
