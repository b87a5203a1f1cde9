// The matrix product behind every dense convolution and matmul.
//
// A tile of the output stays in registers from its bias to its store. Each step of the sum loads
// one row of a panel of weights, and multiplies it by one value from each of the tile's rows.
#pragma once

#include "epilogue.h"

namespace paddle_kernels {
namespace {

// AVX2 has 16 registers, and the other targets 32.
constexpr bool kFewRegisters = HWY_TARGET == HWY_AVX2;

// RVV takes the rows' values from scalar registers, so 28 vector registers can hold sums.
constexpr int TileRows(int vectors) {
  if (kIsRvv) return 7;
  if (kFewRegisters) return vectors == 3 ? 4 : 6;
  return vectors == 4 ? 6 : 8;
}

constexpr int64_t kRowMultiple = kIsRvv ? 7 : kFewRegisters ? 12 : 24;

// A panel of one vector does the least work for each load, so the last two share what is left.
int64_t PanelVectors(int64_t left) {
  if (kFewRegisters) return left == 3 ? 3 : HWY_MIN(left, 2);
  return left == 5 && !kIsRvv ? 3 : HWY_MIN(left, 4);
}

template <class D, int kRows, int kVectors, int... kIndex, class... V>
PADDLE_KERNELS_INLINE void MultiplyTile(const Product& product, const float* weights, int64_t row,
                                        int64_t column, Indices<kIndex...>, V... sum) {
  const D d;
  const int64_t width = Width(d), depth = product.depth;
  const float* starts[kRows];
  if (const int64_t* offsets = product.x_offsets) {
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) starts[i] = product.x + offsets[row + i];
  } else {
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) starts[i] = product.x + (row + i) * product.x_pitch;
  }

  const auto step = [&](int64_t k) PADDLE_KERNELS_LAMBDA {
    ((sum = MulAdd(LoadU(d, weights + kIndex % kVectors * width),
                   Splat(d, starts[kIndex / kVectors][k]), sum)),
     ...);
    weights += kVectors * width;
  };
  const auto advance = [&](int64_t distance) PADDLE_KERNELS_LAMBDA {
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) {
      starts[i] += distance;
      // RISC-V cannot add two registers within a load. This keeps GCC from rewriting the pointers
      // as a base and an index, which would cost an instruction for each value.
      if constexpr (HWY_ARCH_RISCV) asm("" : "+r"(starts[i]));
    }
  };
  for (int64_t run = 0, position = 0; run < product.runs; ++run) {
    const int64_t offset = product.run_offsets[run];
    if constexpr (HWY_ARCH_RISCV) {
      if (offset != position) advance(offset - position);
      position = offset + depth;
      for (int64_t left = depth >> 3; left > 0; --left, advance(8)) {
        step(0), step(1), step(2), step(3), step(4), step(5), step(6), step(7);
      }
      for (int64_t left = (depth & 7) / 3; left > 0; --left, advance(3)) step(0), step(1), step(2);
      for (int64_t left = (depth & 7) % 3; left > 0; --left, advance(1)) step(0);
    } else {
#pragma GCC unroll 2
      for (int64_t k = offset; k < offset + depth; ++k) step(k);
    }
  }

  const int64_t pitch = product.out_pitch, corner = row * pitch + column;
  const int64_t last = product.end - column - (kVectors - 1) * width;
  const auto place = [&](int index) PADDLE_KERNELS_LAMBDA {
    return index / kVectors * pitch + index % kVectors * width;
  };
  const auto lanes = [&](int index) PADDLE_KERNELS_LAMBDA {
    return index % kVectors == kVectors - 1 ? last : width;
  };
  if (product.residual) {
    const float* residual = product.residual + corner;
    if (last >= width) {
      ((sum = Add(sum, LoadU(d, residual + place(kIndex)))), ...);
    } else {
      ((sum = Add(sum, LoadN(d, residual + place(kIndex), lanes(kIndex)))), ...);
    }
  }
  Finish(d, product.epilogue, sum...);
  float* out = product.out + corner;
  if (last >= width) {
    (StoreU(sum, d, out + place(kIndex)), ...);
  } else {
    ((kIndex % kVectors < kVectors - 1 ? StoreU(sum, d, out + place(kIndex))
                                       : StoreN(sum, d, out + place(kIndex), last)),
     ...);
  }
}

template <class D, int kRows, int kVectors, int... kIndex>
[[gnu::noinline]] void MultiplyTiles(const Product& product, const float* weights, int64_t row,
                                     int64_t end_row, int64_t column, Indices<kIndex...> indices) {
  const D d;
  const float* bias = product.bias + column;
  for (; row < end_row; row += kRows) {
    MultiplyTile<D, kRows, kVectors>(product, weights, row, column, indices,
                                     LoadU(d, bias + kIndex % kVectors * Width(d))...);
  }
}

// Covers the rows from `row` on with tiles of kRows, and what is left with lower ones.
template <class D, int kRows, int kVectors>
PADDLE_KERNELS_INLINE void MultiplyPanel(const Product& product, const float* weights,
                                         int64_t column, int64_t row = 0) {
  constexpr int kLower = kRows > 4 ? 4 : kRows > 2 ? 2 : 1;
  constexpr Upto<kRows * kVectors> kIndices;
  const int64_t rows = product.rows, left = (rows - row) % kRows;
  if (row < rows - left) {
    MultiplyTiles<D, kRows, kVectors>(product, weights, row, rows - left, column, kIndices);
  }
  if constexpr (kRows > 1) {
    if (left > kLower && rows >= kRows) {
      // This tile overlaps the one before it, and stores the same values there again.
      MultiplyTiles<D, kRows, kVectors>(product, weights, rows - kRows, rows, column, kIndices);
    } else if (left > 0) {
      MultiplyPanel<D, kLower, kVectors>(product, weights, column, rows - left);
    }
  }
}

template <int kVectors>
PADDLE_KERNELS_INLINE void MultiplyPanelOf(const Product& product, const float* weights,
                                           int64_t column) {
  if constexpr (kIsRvv && kVectors % 2 == 0) {
    MultiplyPanel<ScalableTag<float, kVectors / 2>, TileRows(kVectors), 1>(product, weights,
                                                                           column);
  } else if constexpr (kVectors < 4 || !kFewRegisters) {
    MultiplyPanel<Single, TileRows(kVectors), kVectors>(product, weights, column);
  }
}

void Multiply(const Product& product) {
  const int64_t lanes = Width(Single());
  const float* weights = product.weights;
  for (int64_t column = product.begin; column < product.end;) {
    const int64_t vectors = PanelVectors((product.end - column + lanes - 1) / lanes);
    if (vectors == 1) MultiplyPanelOf<1>(product, weights, column);
    if (vectors == 2) MultiplyPanelOf<2>(product, weights, column);
    if (vectors == 3) MultiplyPanelOf<3>(product, weights, column);
    if (vectors == 4) MultiplyPanelOf<4>(product, weights, column);
    column += vectors * lanes;
    weights += vectors * lanes * product.runs * product.depth;
  }
  FinishCostly(product.epilogue, {product.out + product.begin, product.out_pitch, product.rows,
                                  product.end - product.begin});
}

}  // namespace
}  // namespace paddle_kernels
