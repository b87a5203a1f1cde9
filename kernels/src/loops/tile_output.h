// The last stage of a fast method of convolution: storing a tile, and judging whether it is right.
#pragma once

#include "epilogue.h"

namespace paddle_kernels {
namespace {

// Each output of a tile carries the rounding error of the tile's largest values. That is too much
// for a pixel that is far smaller than the rest, so each pixel's size is measured, as its energy.
#ifdef FLOAT16
// A square would overflow, so the energy is the largest magnitude. As integers, magnitudes keep
// their order, and infinity and NaN come last.
template <class D>
PADDLE_KERNELS_INLINE Vec<D> AddEnergy(D d, Vec<D> v, Vec<D> energy) {
  const RebindToUnsigned<D> bits;
  return BitCast(d, Max(BitCast(bits, Abs(v)), BitCast(bits, energy)));
}

// Whether every pixel is finite, and at least 1/32 of the largest.
PADDLE_KERNELS_INLINE bool IsEven(const Real* energies, int64_t pixels) {
  constexpr int kInfinity = 0x7c00, kTimes32 = 5 << 10;
  const Narrow<Real> d;
  const RebindToUnsigned<Narrow<Real>> bits;
  const auto energy = [&](int64_t i) { return BitCast(bits, LoadU(d, energies + i * Width(d))); };
  auto peaks = Zero(bits);
  for (int64_t i = 0; i < pixels; ++i) peaks = Max(peaks, energy(i));
  const int peak = ReduceMax(bits, peaks);
  const auto least = Set(bits, HWY_MAX(peak - kTimes32, 0));
  bool is_even = peak < kInfinity;
  for (int64_t i = 0; i < pixels; ++i) is_even &= !AllTrue(bits, Lt(energy(i), least));
  return is_even;
}
#else
template <class D>
PADDLE_KERNELS_INLINE Vec<D> AddEnergy(D, Vec<D> v, Vec<D> energy) {
  return MulAdd(v, v, energy);
}

// Whether every pixel is finite, and at least about 1/32 of the typical size.
PADDLE_KERNELS_INLINE bool IsEven(const float* energies, int64_t pixels) {
  constexpr float kWidestRange = 32 * 32;
  const Narrow<float> d;
  auto total = Zero(d);
  for (int64_t i = 0; i < pixels; ++i) total = Add(total, LoadU(d, energies + i * Width(d)));
  const float least = AddLanes(d, total) / (kWidestRange * pixels * Width(d));
  bool is_even = __builtin_isfinite(least);
  for (int64_t i = 0; i < pixels; ++i) {
    is_even &= !AllTrue(d, Lt(LoadU(d, energies + i * Width(d)), Splat(d, least)));
  }
  return is_even;
}
#endif

class TileWriter {
 public:
  // `energies` has room for a Narrow vector for each pixel.
  PADDLE_KERNELS_INLINE TileWriter(const TileOutput& output, const ImageTile& tile, Real* energies)
      : output_(output), tile_(tile), energies_(energies) {
    const Narrow<Real> d;
    for (int64_t i = 0; i < pixels(); ++i) StoreU(Zero(d), d, energies + i * Width(d));
  }

  // Stores the sums of neighbouring pixels in one row, but for those beyond the tile's end.
  template <class L, class... V>
  PADDLE_KERNELS_INLINE void Write(L lanes, int64_t channel, int64_t row, int64_t column,
                                   V... sum) const {
    const auto d = lanes.d;
    const int64_t count = tile_.end_column - column, step = tile_.step;
    const int64_t start = tile_.offset + row * tile_.pitch + column * step + channel;
    const auto each = [&](auto f) PADDLE_KERNELS_LAMBDA {
      int64_t i = 0;
      ((i < count ? f(sum, i++) : void()), ...);
    };
    Real* energies = energies_ + (row * tile_.end_column + column) * Width(Narrow<Real>());
    each([&](auto v, int64_t i) PADDLE_KERNELS_LAMBDA {
      Real* energy = energies + i * Width(Narrow<Real>());
      StoreU(AddEnergy(d, v, LoadU(d, energy)), d, energy);
    });
    const auto bias = LoadU(d, output_.bias + channel);
    ((sum = Add(sum, bias)), ...);
    if (const Real* residual = output_.residual) {
      each([&](auto& v, int64_t i)
               PADDLE_KERNELS_LAMBDA { v = Add(v, lanes.Read(residual + start + i * step)); });
    }
    Finish(d, output_.epilogue, sum...);
    each([&](auto v, int64_t i)
             PADDLE_KERNELS_LAMBDA { lanes.Write(v, output_.out + start + i * step); });
  }

  // Returns false if the tile must be redone.
  PADDLE_KERNELS_INLINE bool Close() const {
    for (int64_t row = 0; IsCostly(output_.epilogue) && row < tile_.end_row; ++row) {
      FinishCostly(output_.epilogue, {output_.out + tile_.offset + row * tile_.pitch, tile_.step,
                                      tile_.end_column, tile_.channels});
    }
    return IsEven(energies_, pixels());
  }

 private:
  int64_t pixels() const { return HWY_MAX(tile_.end_row, 0) * HWY_MAX(tile_.end_column, 0); }

  const TileOutput output_;
  const ImageTile tile_;
  Real* const energies_;
};

}  // namespace
}  // namespace paddle_kernels
