// The matrix product behind every dense convolution and matmul.
//
// A tile of the output stays in registers from its first product to its store. Each step of the sum
// loads one row of a panel of weights, and multiplies it by one value from each of the tile's rows.
#pragma once

#include "epilogue.h"

namespace paddle_kernels {
namespace {

// AVX2 has 16 registers, and the other targets 32.
constexpr bool kFewRegisters = HWY_TARGET == HWY_AVX2;
constexpr bool kIsNeon = HWY_ARCH_ARM_A64;

// RVV takes the rows' values from scalar registers, so 28 vector registers can hold sums.
constexpr int TileRows(int vectors) {
  if (kIsRvv) return 7;
  if (kFewRegisters) return vectors == 3 ? 4 : 6;
  // NEON also needs a register for the values of each row.
  if (kIsNeon) return vectors == 3 ? 6 : 8;
  return vectors == 4 ? 6 : 8;
}

constexpr int64_t kRowMultiple = kIsRvv ? 7 : kFewRegisters ? 12 : 24;

constexpr bool kNarrowPanels = kFewRegisters || kIsNeon;

// A panel of one vector does the least work for each load, so the last two share what is left.
int64_t PanelVectors(int64_t left) {
  if (kNarrowPanels) return left == 3 ? 3 : HWY_MIN(left, 2);
  return left == 5 && !kIsRvv ? 3 : HWY_MIN(left, 4);
}

// The next kSteps values of one of a tile's rows, which multiply as many rows of weights.
template <class D, int kSteps>
struct RowValues {
  static_assert(kSteps == 1);

  // An in-order RVV core stalls on a value that is loaded just before its use. GCC leaves a
  // volatile load where it is, so all of a step's values arrive before its first product.
  PADDLE_KERNELS_INLINE void Load(std::conditional_t<kIsRvv, volatile float, float> const* row) {
    value = *row;
  }

  template <int kStep>
  PADDLE_KERNELS_INLINE Vec<D> AddProduct(Vec<D> weights, Vec<D> sum) const {
    return MulAdd(weights, Splat(D(), value), sum);
  }

  float value;
};

#if HWY_ARCH_ARM_A64
// NEON multiplies by any one lane of a register, so one load serves four steps.
template <class D>
struct RowValues<D, 4> {
  PADDLE_KERNELS_INLINE void Load(const float* row) { values = vld1q_f32(row); }

  template <int kStep>
  PADDLE_KERNELS_INLINE Vec<D> AddProduct(Vec<D> weights, Vec<D> sum) const {
    return Vec<D>(vfmaq_laneq_f32(sum.raw, weights.raw, values, kStep));
  }

  float32x4_t values;
};
#endif

template <class D, int kRows, int kVectors, int... kIndex, class... V>
PADDLE_KERNELS_INLINE void MultiplyTile(const Product& product, const float* weights, int64_t row,
                                        int64_t column, Indices<kIndex...>, V... sum) {
  const D d;
  const int64_t width = Width(d), depth = product.depth;
  // RVV finishes with one vector of weights before it starts on the next, so that loading the next
  // step's weights never waits for a register. The others have no registers to spare for that
  // order.
  const auto row_of = [](int index) PADDLE_KERNELS_LAMBDA {
    return kIsRvv ? index % kRows : index / kVectors;
  };
  const auto vector_of = [](int index) PADDLE_KERNELS_LAMBDA {
    return kIsRvv ? index / kRows : index % kVectors;
  };
  const float* starts[kRows];
  if (const int64_t* offsets = product.x_offsets) {
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) starts[i] = product.x + offsets[row + i];
  } else {
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) starts[i] = product.x + (row + i) * product.x_pitch;
  }

  // The tile's rows are far apart in the output, so the CPU does not fetch them by itself.
  if constexpr (!HWY_ARCH_RISCV) {
    Unroll(Upto<kRows>(), [&](int i) PADDLE_KERNELS_LAMBDA {
      __builtin_prefetch(product.out + (row + i) * product.out_pitch + column, 1);
    });
  }

  const auto steps = [&](auto numbers, int64_t first) PADDLE_KERNELS_LAMBDA {
    // With so few rows, the product waits for its weights to arrive from memory.
    if constexpr (kRows <= 2 && !HWY_ARCH_RISCV) __builtin_prefetch(weights + 512);
    RowValues<D, numbers.size()> values[kRows];
    Unroll(Upto<kRows>(), [&](int i) PADDLE_KERNELS_LAMBDA { values[i].Load(starts[i] + first); });
    Unroll(numbers, [&](auto step) PADDLE_KERNELS_LAMBDA {
      ((sum = values[row_of(kIndex)].template AddProduct<step>(
            LoadU(d, weights + vector_of(kIndex) * width), sum)),
       ...);
      weights += kVectors * width;
    });
  };
  const auto step = [&](int64_t k) PADDLE_KERNELS_LAMBDA { steps(Upto<1>(), k); };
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
      int64_t k = offset;
      if constexpr (kIsNeon) {
        for (; k + 4 <= offset + depth; k += 4) steps(Upto<4>(), k);
      }
#pragma GCC unroll 2
      for (; k < offset + depth; ++k) step(k);
    }
  }

  const int64_t pitch = product.out_pitch, corner = row * pitch + column;
  const int64_t last = product.end - column - (kVectors - 1) * width;
  const auto place = [&](int index) PADDLE_KERNELS_LAMBDA {
    return row_of(index) * pitch + vector_of(index) * width;
  };
  const auto lanes = [&](int index) PADDLE_KERNELS_LAMBDA {
    return vector_of(index) == kVectors - 1 ? last : width;
  };
  // The bias comes last, so that a small one survives products that cancel.
  const float* bias = product.bias + column;
  ((sum = Add(sum, LoadU(d, bias + vector_of(kIndex) * width))), ...);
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
    ((vector_of(kIndex) < kVectors - 1 ? StoreU(sum, d, out + place(kIndex))
                                       : StoreN(sum, d, out + place(kIndex), last)),
     ...);
  }
}

template <class D, int kRows, int kVectors, int... kIndex>
[[gnu::noinline]] void MultiplyTiles(const Product& product, const float* weights, int64_t row,
                                     int64_t end_row, int64_t column, Indices<kIndex...> indices) {
  for (; row < end_row; row += kRows) {
    MultiplyTile<D, kRows, kVectors>(product, weights, row, column, indices,
                                     (void(kIndex), Zero(D()))...);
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
  } else if constexpr (kVectors < 4 || !kNarrowPanels) {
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
