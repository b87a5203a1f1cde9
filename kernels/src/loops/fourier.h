// The transforms of 16 by 16 complex numbers behind engine/nodes/fourier.h. Each lane of a vector
// holds another channel, so no value ever moves between lanes.
#pragma once

#include "tile_output.h"

namespace paddle_kernels {
namespace {

// cos(n pi / 8). Twelve places on, it is the sine.
constexpr float kCos8 = 0.92387953251f, kSin8 = 0.38268343237f, kCos4 = 0.70710678119f;
constexpr float kCosines[] = {1,  kCos8,  kCos4,  kSin8,  0, -kSin8, -kCos4, -kCos8,
                              -1, -kCos8, -kCos4, -kSin8, 0, kSin8,  kCos4,  kCos8};

// The inverse transform leaves out a factor of 1/256. float16 has too little range for the weights
// to take all of it, so there the image takes a share.
constexpr float kImageFactor = kIsFloat16 ? 1.f / kFourierSide : 1;
constexpr float kWeightFactor = 1 / (kFourierSide * kFourierSide * kImageFactor);

// Where a frequency's values go: the pair that it forms with its opposite, and which of the two it
// is.
struct Frequency {
  int pair, half;
};
struct Frequencies {
  Frequency at[kFourierSide][kFourierSide];
};

constexpr Frequencies PairFrequencies() {
  Frequencies all{};
  int pairs = 0;
  // Column by column, which is the order in which the transforms visit them.
  for (int v = 0; v < kFourierSide; ++v) {
    for (int u = 0; u < kFourierSide; ++u) {
      const int other_v = -v & 15, other_u = -u & 15;
      const bool is_first = v * kFourierSide + u <= other_v * kFourierSide + other_u;
      all.at[v][u] = is_first ? Frequency{pairs++, 0} : Frequency{all.at[other_v][other_u].pair, 1};
    }
  }
  return all;
}
constexpr Frequencies kFrequencies = PairFrequencies();

// A transform of four points. read(i, re, im) fills its arguments, and write(i, re, im) takes them.
template <class D, class Read, class Write>
PADDLE_KERNELS_INLINE void Butterfly(D, Read read, Write write) {
  Vec<D> r0, i0, r1, i1, r2, i2, r3, i3;
  read(0, r0, i0), read(2, r2, i2);
  const auto even_r = Add(r0, r2), even_i = Add(i0, i2), gap_r = Sub(r0, r2), gap_i = Sub(i0, i2);
  read(1, r1, i1), read(3, r3, i3);
  const auto odd_r = Add(r1, r3), odd_i = Add(i1, i3), turn_r = Sub(i1, i3), turn_i = Sub(r3, r1);
  write(0, Add(even_r, odd_r), Add(even_i, odd_i));
  write(1, Add(gap_r, turn_r), Add(gap_i, turn_i));
  write(2, Sub(even_r, odd_r), Sub(even_i, odd_i));
  write(3, Sub(gap_r, turn_r), Sub(gap_i, turn_i));
}

// A row of complex vectors in scratch memory, `stride` of them apart.
template <class D>
struct ComplexRow {
  Real* data;
  int64_t stride;

  PADDLE_KERNELS_INLINE void operator()(int i, Vec<D>& re, Vec<D>& im) const {
    re = LoadU(D(), At(i)), im = LoadU(D(), At(i) + Width(D()));
  }
  PADDLE_KERNELS_INLINE void Store(int i, Vec<D> re, Vec<D> im) const {
    StoreU(re, D(), At(i)), StoreU(im, D(), At(i) + Width(D()));
  }
  PADDLE_KERNELS_INLINE Real* At(int i) const { return data + i * stride * 2 * Width(D()); }
};

// Sixteen points, as two rounds of four butterflies. Swapping the real and imaginary parts on the
// way in and out gives the inverse.
template <class D, class Read, class Write>
PADDLE_KERNELS_INLINE void Transform16(D d, Real* scratch, Read read, Write write) {
  const ComplexRow<D> middle{scratch, 1};
#pragma GCC unroll 4
  for (int n = 0; n < 4; ++n) {
    Butterfly(
        d, [&](int i, auto& re, auto& im) PADDLE_KERNELS_LAMBDA { read(n + 4 * i, re, im); },
        [&](int k, auto re, auto im) PADDLE_KERNELS_LAMBDA {
          if (n * k == 0) return middle.Store(4 * k + n, re, im);
          const auto cos = Splat(d, kCosines[n * k]), sin = Splat(d, kCosines[(n * k + 12) % 16]);
          middle.Store(4 * k + n, MulAdd(im, sin, Mul(re, cos)), NegMulAdd(re, sin, Mul(im, cos)));
        });
  }
  for (int k = 0; k < 4; ++k) {
    Butterfly(
        d, [&](int i, auto& re, auto& im) PADDLE_KERNELS_LAMBDA { middle(4 * k + i, re, im); },
        [&](int i, auto re, auto im) PADDLE_KERNELS_LAMBDA { write(k + 4 * i, re, im); });
  }
}

// Transforms the first `lines` lines, and then `crossings` of the lines across them. The other
// lines are zeros. Both read and write take the number of the line, and the place along it.
template <class Read, class Write>
PADDLE_KERNELS_INLINE void TransformSquare(Real* scratch, int lines, int crossings, Read read,
                                           Write write) {
  const Single d;
  const ComplexRow<Single> square{scratch + 2 * kFourierSide * Width(d), 1};
  for (int line = 0; line < lines; ++line) {
    Transform16(
        d, scratch, [&](int i, auto& re, auto& im) PADDLE_KERNELS_LAMBDA { read(line, i, re, im); },
        [&](int i, auto re, auto im)
            PADDLE_KERNELS_LAMBDA { square.Store(i * kFourierSide + line, re, im); });
  }
  for (int line = 0; line < crossings; ++line) {
    const ComplexRow<Single> row{square.At(line * kFourierSide), 1};
    for (int i = lines; i < kFourierSide; ++i) row.Store(i, Zero(d), Zero(d));
    Transform16(d, scratch, row,
                [&](int i, auto re, auto im) PADDLE_KERNELS_LAMBDA { write(line, i, re, im); });
  }
}

void FourierWeights(const Real* taps, int64_t count, int64_t height, int64_t width,
                    const Spectrum& original, Real* scratch) {
  const Single d;
  const Spectrum to = original;
  const auto scale = Splat(d, kWeightFactor);
  for (int64_t i = 0; i < count; i += Width(d)) {
    TransformSquare(
        scratch, height, kFourierSide / 2 + 1,
        [&](int row, int column, auto& re, auto& im) PADDLE_KERNELS_LAMBDA {
          im = Zero(d);
          re =
              column < width ? Mul(LoadU(d, taps + (row * width + column) * count + i), scale) : im;
        },
        [&](int v, int u, auto re, auto im) PADDLE_KERNELS_LAMBDA {
          const Frequency frequency = kFrequencies.at[v][u];
          Real* place = to.data + frequency.pair * to.pitch + i;
          if (frequency.half == 0) StoreU(re, d, place), StoreU(im, d, place + to.step);
        });
  }
}

void FourierInput(const Real* x, const ImageTile& original, int64_t block, const Spectrum& spectrum,
                  Real* scratch) {
  const ImageTile tile = original;
  const Spectrum to = spectrum;
  const Single d;
  for (int64_t channel = 0; channel < tile.channels; channel += Width(d)) {
    const int64_t count = tile.channels - channel;
    const auto pixel = [&](int64_t row, int64_t column) PADDLE_KERNELS_LAMBDA {
      if (row < tile.first_row || column < tile.first_column || column >= tile.end_column) {
        return Zero(d);
      }
      const Real* from = x + tile.offset + row * tile.pitch + column * tile.step + channel;
      const auto v = count >= Width(d) ? LoadU(d, from) : LoadN(d, from, count);
      return kImageFactor == 1 ? v : Mul(v, Splat(d, kImageFactor));
    };
    TransformSquare(
        scratch, HWY_MAX(HWY_MIN(tile.end_row, kFourierSide), 0), kFourierSide,
        [&](int row, int column, auto& re, auto& im)
            PADDLE_KERNELS_LAMBDA { re = pixel(row, column), im = pixel(row, column + block); },
        [&](int v, int u, auto re, auto im) PADDLE_KERNELS_LAMBDA {
          const Frequency frequency = kFrequencies.at[v][u];
          Real* place =
              to.data + frequency.pair * to.pitch + 2 * frequency.half * to.step + channel;
          StoreU(re, d, place), StoreU(im, d, place + to.step);
          // These four are their own opposites. Their second half is multiplied, but never used.
          if ((u | v) % 8 == 0)
            StoreU(re, d, place + 2 * to.step), StoreU(im, d, place + 3 * to.step);
        });
  }
}

bool FourierOutput(const Spectrum& spectrum, int64_t block, const TileOutput& output,
                   const ImageTile& tile, Real* scratch) {
  if (tile.end_row <= 0 || tile.end_column <= 0) return true;
  const Single d;
  const Spectrum from = spectrum;
  const ComplexRow<Single> results{scratch + 2 * kFourierSide * (kFourierSide + 1) * Width(d), 1};
  const TileWriter writer(output, tile, results.At(kFourierSide * kFourierSide));
  for (int64_t channel = 0; channel < tile.channels; channel += Width(d)) {
    TransformSquare(
        scratch, kFourierSide, tile.end_row,
        [&](int v, int u, auto& im, auto& re) PADDLE_KERNELS_LAMBDA {
          const Frequency frequency = kFrequencies.at[v][u];
          const Real* sums =
              from.data + frequency.pair * from.pitch + 4 * frequency.half * from.step + channel;
          const auto sum = [&](int i)
                               PADDLE_KERNELS_LAMBDA { return LoadU(d, sums + i * from.step); };
          // A convolution in a network is a correlation, which conjugates the weights. The opposite
          // frequency conjugates them again.
          const auto sign = Splat(d, frequency.half ? -1.f : 1.f);
          re = MulAdd(sum(3), sign, sum(0)), im = NegMulAdd(sum(1), sign, sum(2));
        },
        [&](int row, int column, auto im, auto re)
            PADDLE_KERNELS_LAMBDA { results.Store(row * kFourierSide + column, re, im); });
    const auto write = [&](auto lanes) PADDLE_KERNELS_LAMBDA {
      for (int64_t row = 0; row < tile.end_row; ++row) {
        for (int64_t column = 0; column < tile.end_column; ++column) {
          const bool is_second = column >= block;
          const Real* result = results.At(row * kFourierSide + column - is_second * block);
          writer.Write(lanes, channel, row, column, LoadU(d, result + is_second * Width(d)));
        }
      }
    };
    const int64_t count = tile.channels - channel;
    count >= Width(d) ? write(Whole<Single>()) : write(Part<Single>{{}, count});
  }
  return writer.Close();
}

}  // namespace
}  // namespace paddle_kernels
