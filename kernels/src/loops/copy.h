// Copies of rectangles. A pitch is the distance between rows, and a step that between columns.
#pragma once

#include "lanes.h"

namespace paddle_kernels {
namespace {

template <class D>
PADDLE_KERNELS_INLINE void CopyDenseRows(D d, const Real* x, int64_t x_pitch, Real* out,
                                         int64_t out_pitch, int64_t rows, int64_t columns) {
  const int64_t width = Width(d);
  const Real* const end = out + rows * out_pitch;
  // AVX2's masked store is slow on many CPUs, and NEON has none.
  if constexpr (!kIsRvv && MaxLanes(D()) > 1) {
    if (columns < width) {
      return CopyDenseRows(Half<D>(), x, x_pitch, out, out_pitch, rows, columns);
    }
  }
  if (columns < width) {
    for (; out != end; x += x_pitch, out += out_pitch)
      StoreN(LoadN(d, x, columns), d, out, columns);
    return;
  }
  // The last vector of a row overlaps the one before it, so none is partial.
  const int64_t last = columns - width;
  for (; out != end; x += x_pitch, out += out_pitch) {
    for (int64_t i = 0; i < last; i += width) StoreU(LoadU(d, x + i), d, out + i);
    StoreU(LoadU(d, x + last), d, out + last);
  }
}

template <class D>
void CopyEvenColumns(D d, const Real* x, int64_t x_pitch, Real* out, int64_t out_pitch,
                     int64_t rows, int64_t columns) {
  const int64_t width = Width(d);
  // The element after a row's last may be outside x, so it is never read.
  if (columns <= width) {
    const int64_t in_low = HWY_MIN(2 * columns - 1, width), in_high = 2 * columns - 1 - in_low;
    for (; rows > 0; --rows, x += x_pitch, out += out_pitch) {
      StoreN(ConcatEven(d, LoadN(d, x + in_low, in_high), LoadN(d, x, in_low)), d, out, columns);
    }
    return;
  }
  const int64_t last = columns - width;
  for (; rows > 0; --rows, x += x_pitch, out += out_pitch) {
    for (int64_t i = 0; i < last; i += width) {
      StoreU(ConcatEven(d, LoadU(d, x + 2 * i + width), LoadU(d, x + 2 * i)), d, out + i);
    }
    const Real* early = x + 2 * last - 1;
    StoreU(ConcatOdd(d, LoadU(d, early + width), LoadU(d, early)), d, out + last);
  }
}

// NEON has no instruction that gathers or scatters, and AVX2's gather is slower than plain loads
// on many CPUs.
constexpr bool kGathersPay = kIsRvv;

// Highway has no word for RVV's strided loads and stores, and gathers no float16. Both of these
// take up to a Medium vector of elements.
#if HWY_TARGET == HWY_RVV
PADDLE_KERNELS_INLINE auto LoadStrided(const Real* x, int64_t step, int64_t count) {
  const auto* from = reinterpret_cast<const NativeReal*>(x);
  return BY_TYPE(__riscv_vlse32_v_f32m4, __riscv_vlse16_v_f16m4)(from, step * sizeof(Real), count);
}

PADDLE_KERNELS_INLINE void StoreStrided(Vec<Medium<Real>> v, Real* out, int64_t step,
                                        int64_t count) {
  auto* to = reinterpret_cast<NativeReal*>(out);
  BY_TYPE(__riscv_vsse32, __riscv_vsse16)(to, step * sizeof(Real), v, count);
}
#endif

constexpr bool kTransposesInRegisters = !kGathersPay && !kIsScalar;

// Joins four elements each of the rows i, i + 4 and so on.
template <class D, class Row>
PADDLE_KERNELS_INLINE Vec<D> LoadQuads(D d, Row row, int i) {
  if constexpr (MaxLanes(D()) == 4) {
    return LoadU(d, row(i));
  } else {
    return Combine(d, LoadQuads(Half<D>(), row, i + MaxLanes(D()) / 2),
                   LoadQuads(Half<D>(), row, i));
  }
}

// Transposes four elements of as many rows as a vector has lanes, in registers. row(i) gives the
// address of each input row, and store(i, vector) takes each of the four output rows.
template <class D, class Row, class Store>
[[gnu::flatten]] PADDLE_KERNELS_INLINE void TransposeBlock(D d, Row row, Store store) {
  const Repartition<BY_TYPE(double, float), D> pairs;
  const auto two_rows = [&](int i, auto top, auto bottom) {
    store(i, BitCast(d, InterleaveLower(pairs, BitCast(pairs, top), BitCast(pairs, bottom))));
    store(i + 1, BitCast(d, InterleaveUpper(pairs, BitCast(pairs, top), BitCast(pairs, bottom))));
  };
  const auto r0 = LoadQuads(d, row, 0), r1 = LoadQuads(d, row, 1);
  const auto r2 = LoadQuads(d, row, 2), r3 = LoadQuads(d, row, 3);
  two_rows(0, InterleaveLower(d, r0, r1), InterleaveLower(d, r2, r3));
  two_rows(2, InterleaveUpper(d, r0, r1), InterleaveUpper(d, r2, r3));
}

// The output has at least four rows, and a vector of columns. In both directions, the last block
// may overlap the one before it.
template <class D>
void TransposeRows(D d, const Real* x, int64_t step, Real* out, int64_t out_pitch, int64_t rows,
                   int64_t columns) {
  // The cache lines of this many output rows stay in the cache until they are full.
  constexpr int64_t kBand = 64;
  for (int64_t top = 0; top < rows; top += kBand) {
    for (int64_t left = 0; left < columns; left += Width(d)) {
      const int64_t column = HWY_MIN(left, columns - Width(d));
      for (int64_t next = top; next < HWY_MIN(top + kBand, rows); next += 4) {
        const int64_t row = HWY_MIN(next, rows - 4);
        const Real* from = x + column * step + row;
        Real* to = out + row * out_pitch + column;
        TransposeBlock(
            d, [&](int i) { return from + i * step; },
            [&](int i, auto v) { StoreU(v, d, to + i * out_pitch); });
      }
    }
  }
}

void GatherColumns(const Real* x, int64_t x_pitch, int64_t step, Real* out, int64_t out_pitch,
                   int64_t rows, int64_t columns) {
  if constexpr (kTransposesInRegisters) {
    if (x_pitch == 1 && rows >= 4 && columns >= 4) {
      // The blocks are interleaved as 16 bytes of float32 are.
      if (kIsFloat16 || columns < 8)
        return TransposeRows(CappedTag<Real, 4>(), x, step, out, out_pitch, rows, columns);
      return TransposeRows(CappedTag<Real, 8>(), x, step, out, out_pitch, rows, columns);
    }
  }
  // Working on one tile at a time uses the whole of each cache line that a transpose reads.
  constexpr int64_t kTile = 16;
  const Medium<Real> d;
  const int64_t width = kGathersPay ? Width(d) : kTile;
  for (; rows > 0; rows -= kTile, x += kTile * x_pitch, out += kTile * out_pitch) {
    for (int64_t first = 0; first < columns; first += width) {
      const int64_t count = HWY_MIN(columns - first, width);
      const Real* from = x + first * step;
      Real *to = out + first, *const end = to + HWY_MIN(rows, kTile) * out_pitch;
      for (; to != end; from += x_pitch, to += out_pitch) {
#if HWY_TARGET == HWY_RVV
        StoreN(LoadStrided(from, step, count), d, to, count);
#else
        if (count == kTile) {
#pragma GCC unroll 16
          for (int64_t i = 0; i < kTile; ++i) to[i] = from[i * step];
        } else {
          for (int64_t i = 0; i < count; ++i) to[i] = from[i * step];
        }
#endif
      }
    }
  }
}

PADDLE_KERNELS_INLINE void CopyRows(const Real* x, int64_t x_pitch, int64_t step, Real* out,
                                    int64_t out_pitch, int64_t rows, int64_t columns) {
#if HWY_TARGET != HWY_SCALAR
  if (step == 2 && columns > 3)
    return CopyEvenColumns(Medium<Real>(), x, x_pitch, out, out_pitch, rows, columns);
#endif
  if (step != 1) return GatherColumns(x, x_pitch, step, out, out_pitch, rows, columns);
  // On RVV hardware, a wide vector takes its full time however few of its lanes are in use.
  if (kIsRvv && columns <= Width(Narrow<Real>())) {
    return CopyDenseRows(Narrow<Real>(), x, x_pitch, out, out_pitch, rows, columns);
  }
  CopyDenseRows(Wide<Real>(), x, x_pitch, out, out_pitch, rows, columns);
}

// The reverse of CopyRows: here it is the output's columns that are `step` apart.
void SpreadRows(const Real* x, int64_t x_pitch, Real* out, int64_t out_pitch, int64_t step,
                int64_t rows, int64_t columns) {
  if (step == 1) return CopyRows(x, x_pitch, 1, out, out_pitch, rows, columns);
#if HWY_ARCH_ARM_A64
  if (rows == 3 && step == 3 && out_pitch == 1) {
    // The three planes of a colour image become channels last, for which NEON has one instruction.
    const ScalableTag<Real> d;
    for (; columns >= Width(d); columns -= Width(d), x += Width(d), out += 3 * Width(d)) {
      StoreInterleaved3(LoadU(d, x), LoadU(d, x + x_pitch), LoadU(d, x + 2 * x_pitch), d, out);
    }
  }
#endif
  for (; rows > 0; --rows, x += x_pitch, out += out_pitch) {
#if HWY_TARGET == HWY_RVV
    const Medium<Real> d;
    for (int64_t i = 0; i < columns; i += Width(d)) {
      const int64_t count = HWY_MIN(columns - i, Width(d));
      StoreStrided(LoadN(d, x + i, count), out + i * step, step, count);
    }
#else
#pragma GCC unroll 8
    for (int64_t i = 0; i < columns; ++i) out[i * step] = x[i];
#endif
  }
}

}  // namespace
}  // namespace paddle_kernels
