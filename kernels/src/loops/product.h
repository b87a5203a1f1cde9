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
  PADDLE_KERNELS_INLINE void Load(const Real* row) {
    using Value = std::conditional_t<kIsRvv, volatile NativeReal, NativeReal>;
    value = *reinterpret_cast<const Value*>(row);
  }

  template <int kStep>
  PADDLE_KERNELS_INLINE Vec<D> AddProduct(Vec<D> weights, Vec<D> sum) const {
    return MulAdd(weights, Splat(D(), value), sum);
  }

  NativeReal value;
};

#if HWY_ARCH_ARM_A64
// NEON multiplies by any one lane of a register, so one load serves as many steps as it has lanes.
template <class D>
struct RowValues<D, 16 / sizeof(Real)> {
  PADDLE_KERNELS_INLINE void Load(const Real* row) { values = LoadU(D(), row); }

  template <int kStep>
  PADDLE_KERNELS_INLINE Vec<D> AddProduct(Vec<D> weights, Vec<D> sum) const {
#ifdef FLOAT16
    // GCC turns this one's intrinsic into a broadcast and a product, which is half as much again.
    asm("fmla %0.8h, %1.8h, %2.h[%3]"
        : "+w"(sum.raw)
        : "w"(weights.raw), "x"(values.raw), "i"(kStep));
    return sum;
#else
    return Vec<D>(vfmaq_laneq_f32(sum.raw, weights.raw, values.raw, kStep));
#endif
  }

  Vec<D> values;
};
#endif

template <class D, int kRows, int kVectors, int... kIndex, class... V>
PADDLE_KERNELS_INLINE void MultiplyTile(const Product& product, const Real* weights, int64_t row,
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
  const Real* starts[kRows];
  if (const int64_t* offsets = product.x_offsets) {
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) starts[i] = product.x + offsets[row + i];
  } else {
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i)
      starts[i] = i ? starts[i - 1] + product.x_pitch : product.x + row * product.x_pitch;
  }

  // The tile's rows are far apart in the output, so the CPU does not fetch them by itself.
  if constexpr (!HWY_ARCH_RISCV) {
    const Real* out = product.out + row * product.out_pitch + column;
    Unroll(Upto<kRows>(), [&](int) PADDLE_KERNELS_LAMBDA {
      __builtin_prefetch(out, 1), out += product.out_pitch;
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
    for (int i = 0; i < kRows; ++i) Advance(starts[i], distance);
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
      // One index serves all rows, since a load that moves its pointer is slow on a Cortex-A55.
      int64_t k = offset;
      if constexpr (kIsNeon) {
        constexpr int kLanes = MaxLanes(D());
        for (; k + kLanes <= offset + depth; k += kLanes) steps(Upto<kLanes>(), k);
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
  const Real* bias = product.bias + column;
  ((sum = Add(sum, LoadU(d, bias + vector_of(kIndex) * width))), ...);
  if (product.residual) {
    const Real* residual = product.residual + corner;
    if (last >= width) {
      ((sum = Add(sum, LoadU(d, residual + place(kIndex)))), ...);
    } else {
      ((sum = Add(sum, LoadN(d, residual + place(kIndex), lanes(kIndex)))), ...);
    }
  }
  Finish(d, product.epilogue, sum...);
  Real* out = product.out + corner;
  if (kIsNeon && last >= width) {
    // With one pointer for a row, GCC stores its vectors in pairs.
    ((StoreU(sum, d, out + vector_of(kIndex) * width),
      vector_of(kIndex) == kVectors - 1 ? Advance(out, pitch) : void()),
     ...);
  } else if (last >= width) {
    (StoreU(sum, d, out + place(kIndex)), ...);
  } else {
    ((vector_of(kIndex) < kVectors - 1 ? StoreU(sum, d, out + place(kIndex))
                                       : StoreN(sum, d, out + place(kIndex), last)),
     ...);
  }
}

template <class D, int kRows, int kVectors, int... kIndex>
[[gnu::noinline]] void MultiplyTiles(const Product& product, const Real* weights, int64_t row,
                                     int64_t end_row, int64_t column, Indices<kIndex...> indices) {
  for (; row < end_row; row += kRows) {
    MultiplyTile<D, kRows, kVectors>(product, weights, row, column, indices,
                                     (void(kIndex), Zero(D()))...);
  }
}

// Covers the rows from `row` on with tiles of kRows, and what is left with lower ones.
template <class D, int kRows, int kVectors>
PADDLE_KERNELS_INLINE void MultiplyPanel(const Product& product, const Real* weights,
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
PADDLE_KERNELS_INLINE void MultiplyPanelOf(const Product& product, const Real* weights,
                                           int64_t column) {
  if constexpr (kIsRvv && kVectors % 2 == 0) {
    MultiplyPanel<ScalableTag<Real, kVectors / 2>, TileRows(kVectors), 1>(product, weights, column);
  } else if constexpr (kVectors < 4 || !kNarrowPanels) {
    MultiplyPanel<Single, TileRows(kVectors), kVectors>(product, weights, column);
  }
}

PADDLE_KERNELS_INLINE void MultiplyAnyPanel(const Product& product, const Real* weights,
                                            int64_t column, int64_t vectors) {
  if (vectors == 1) MultiplyPanelOf<1>(product, weights, column);
  if (vectors == 2) MultiplyPanelOf<2>(product, weights, column);
  if (vectors == 3) MultiplyPanelOf<3>(product, weights, column);
  if (vectors == 4) MultiplyPanelOf<4>(product, weights, column);
}

// float16 has 11 bits, so a sum of many more terms than this would round away the later ones.
constexpr int64_t kLongestFloat16Sum = 512;

// Adds the bias and the residual to a row's totals, and stores it.
PADDLE_KERNELS_INLINE void FinishRow(const Product& product, const float* totals, int64_t row,
                                     int64_t column, int64_t count) {
  const int64_t corner = row * product.out_pitch + column;
  ForChannels<Widenable>(count, [&](auto lanes, int64_t i) PADDLE_KERNELS_LAMBDA {
    auto sum = Add(Narrowed(lanes.d, lanes.wide().Read(totals + i)),
                   lanes.Read(product.bias + column + i));
    if (product.residual) sum = Add(sum, lanes.Read(product.residual + corner + i));
    Finish(lanes.d, product.epilogue, sum);
    lanes.Write(sum, product.out + corner + i);
  });
}

// Cuts a long sum into pieces, and adds up those in float32.
[[maybe_unused]] void MultiplyPanelInPieces(const Product& whole, const Real* weights,
                                            int64_t column, int64_t vectors) {
  constexpr int64_t kRows = kIsRvv ? 2 * kRowMultiple : kRowMultiple;
  const int64_t width = vectors * Width(Single());
  const auto even_share = [](int64_t count, int64_t most) {
    const int64_t shares = (count + most - 1) / most;
    return (count + shares - 1) / shares;
  };
  // A piece is some whole runs, or else a part of one that the unrolled steps divide.
  const int64_t runs = even_share(whole.runs, HWY_MAX(kLongestFloat16Sum / whole.depth, 1));
  const int64_t depth = (even_share(whole.depth, kLongestFloat16Sum) + 7) / 8 * 8;
  // RVV's vectors have no fixed size.
  float* totals =
      static_cast<float*>(__builtin_alloca_with_align(kRows * width * 8, 8 * kCacheLine));
  Real *sums = reinterpret_cast<Real*>(totals + kRows * width), *zeros = sums + kRows * width;
  Fill(zeros, width, 0);
  Product piece = whole;
  piece.bias = zeros, piece.residual = nullptr, piece.epilogue = {Activation::kNone, 0, 0, 1, 0};
  piece.out = sums, piece.out_pitch = piece.end = width;
  for (int64_t top = 0; top < whole.rows; top += kRows) {
    piece.rows = HWY_MIN(kRows, whole.rows - top);
    piece.x_offsets = whole.x_offsets ? whole.x_offsets + top : nullptr;
    for (int64_t run = 0; run < whole.runs; run += runs) {
      piece.run_offsets = whole.run_offsets + run, piece.runs = HWY_MIN(runs, whole.runs - run);
      for (int64_t k = 0; k < whole.depth; k += depth) {
        piece.x = whole.x + (whole.x_offsets ? 0 : top * whole.x_pitch) + k;
        piece.depth = HWY_MIN(depth, whole.depth - k);
        MultiplyAnyPanel(piece, weights + (run * whole.depth + k) * width, 0, vectors);
        if (run + k == 0) {
          ToFloat32(sums, totals, piece.rows * width);
          continue;
        }
        ForWidenable(piece.rows * width, [&](auto lanes, int64_t i) PADDLE_KERNELS_LAMBDA {
          const auto wide = lanes.wide();
          wide.Write(Add(wide.Read(totals + i), Widened(lanes.d, lanes.Read(sums + i))),
                     totals + i);
        });
      }
    }
    for (int64_t row = 0; row < piece.rows; ++row) {
      FinishRow(whole, totals + row * width, top + row, column, HWY_MIN(width, whole.end - column));
    }
  }
}

void Multiply(const Product& product) {
  const int64_t lanes = Width(Single()), terms = product.runs * product.depth;
  const Real* weights = product.weights;
  for (int64_t column = product.begin; column < product.end;) {
    const int64_t vectors = PanelVectors((product.end - column + lanes - 1) / lanes);
    if (kIsFloat16 && terms > kLongestFloat16Sum) {
      MultiplyPanelInPieces(product, weights, column, vectors);
    } else {
      MultiplyAnyPanel(product, weights, column, vectors);
    }
    column += vectors * lanes;
    weights += vectors * lanes * terms;
  }
  FinishCostly(product.epilogue, {product.out + product.begin, product.out_pitch, product.rows,
                                  product.end - product.begin});
}

}  // namespace
}  // namespace paddle_kernels
