// The transforms of Winograd's F(4x4, 3x3), for one tile and all of its channels.
#pragma once

#include "tile_output.h"

namespace paddle_kernels {
namespace {

// The method samples at 0, at infinity, and at plus and minus these two. They lose less precision
// than the usual 1 and 2.
constexpr float kNear = 0.625f, kNear2 = kNear * kNear;
constexpr float kFar = 1.5f, kFar2 = kFar * kFar;

// What each of three taps along one axis contributes to each of the six points.
constexpr float kAtNear = -1 / (2 * kNear2 * (kFar2 - kNear2));
constexpr float kAtFar = 1 / (2 * kFar2 * (kFar2 - kNear2));
constexpr float kTapsToPoints[kWinogradInputs][3] = {{1 / (kNear2 * kFar2), 0, 0},
                                                     {kAtNear, kAtNear * kNear, kAtNear * kNear2},
                                                     {kAtNear, -kAtNear * kNear, kAtNear * kNear2},
                                                     {kAtFar, kAtFar * kFar, kAtFar * kFar2},
                                                     {kAtFar, -kAtFar * kFar, kAtFar * kFar2},
                                                     {0, 0, 1}};

// The first row of points takes only the top row of taps, and the last only the bottom one.
template <bool kIsOuterRow, class D>
PADDLE_KERNELS_INLINE void WinogradWeightsIn(D d, const Real* taps, int64_t count, int64_t row,
                                             Real* points, int64_t pitch) {
  const auto &down = kTapsToPoints[row], &near = kTapsToPoints[1], &far = kTapsToPoints[3];
  const bool starts_at_bottom = kIsOuterRow && row > 0;
  const float first = down[starts_at_bottom ? 2 : 0], middle = down[1], bottom = down[2];
  if (starts_at_bottom) taps += 6 * count;
  for (const Real* end = taps + count; taps < end; taps += Width(d), points += Width(d)) {
    const auto column = [&](int i) PADDLE_KERNELS_LAMBDA {
      const auto sum = Mul(LoadU(d, taps + i * count), Splat(d, first));
      if constexpr (kIsOuterRow) return sum;
      return MulAdd(LoadU(d, taps + (6 + i) * count), Splat(d, bottom),
                    MulAdd(LoadU(d, taps + (3 + i) * count), Splat(d, middle), sum));
    };
    const auto a = column(0), b = column(1), c = column(2);
    const auto both_signs = [&](const float* factors, Real* to) PADDLE_KERNELS_LAMBDA {
      const auto even = MulAdd(c, Splat(d, factors[2]), Mul(a, Splat(d, factors[0])));
      StoreU(MulAdd(b, Splat(d, factors[1]), even), d, to);
      StoreU(NegMulAdd(b, Splat(d, factors[1]), even), d, to + pitch);
    };
    StoreU(Mul(a, Splat(d, kTapsToPoints[0][0])), d, points);
    both_signs(near, points + pitch);
    both_signs(far, points + 3 * pitch);
    StoreU(c, d, points + 5 * pitch);
  }
}

void WinogradWeights(const Real* taps, int64_t count, int64_t row, Real* points, int64_t pitch) {
  const auto in = [&](auto d) PADDLE_KERNELS_LAMBDA {
    if (row % 5 == 0) return WinogradWeightsIn<true>(d, taps, count, row, points, pitch);
    WinogradWeightsIn<false>(d, taps, count, row, points, pitch);
  };
  kIsRvv&& count % Width(Medium<Real>()) == 0 ? in(Medium<Real>()) : in(Single());
}

// Six inputs along one axis become six points: 0, +-near, +-far and infinity.
template <class D, class Read, class Write>
PADDLE_KERNELS_INLINE void ToPoints(D d, Read read, Write write) {
  const auto x0 = read(0), x1 = read(1), x2 = read(2), x3 = read(3), x4 = read(4), x5 = read(5);
  const auto sum = Splat(d, kNear2 + kFar2), product = Splat(d, kNear2 * kFar2);
  const auto both_signs = [&](int i, float point, float other_squared) PADDLE_KERNELS_LAMBDA {
    if constexpr (kIsRvv) {
      // A multiply-add overwrites its addend, and here copying that takes longer than a product.
      const auto even = Sub(x4, Mul(x2, Splat(d, other_squared)));
      const auto odd = NegMulAdd(x1, Splat(d, point * other_squared), Mul(x3, Splat(d, point)));
      write(i, Add(even, odd));
      write(i + 1, Sub(even, odd));
    } else {
      const auto even = NegMulAdd(x2, Splat(d, other_squared), x4),
                 odd = NegMulAdd(x1, Splat(d, other_squared), x3);
      write(i, MulAdd(odd, Splat(d, point), even));
      write(i + 1, NegMulAdd(odd, Splat(d, point), even));
    }
  };
  both_signs(1, kNear, kFar2);
  both_signs(3, kFar, kNear2);
  write(0, NegMulAdd(x2, sum, MulAdd(x0, product, x4)));
  write(5, NegMulAdd(x3, sum, MulAdd(x1, product, x5)));
}

// Six points along one axis become four outputs.
template <class D, class Read, class Write>
PADDLE_KERNELS_INLINE void FromPoints(D d, Read read, Write write) {
  const auto p0 = read(0), p1 = read(1), p2 = read(2), p3 = read(3), p4 = read(4), p5 = read(5);
  const auto near_sum = Add(p1, p2), near_gap = Sub(p1, p2);
  const auto far_sum = Add(p3, p4), far_gap = Sub(p3, p4);
  write(Add(Add(p0, near_sum), far_sum),
        MulAdd(far_gap, Splat(d, kFar), Mul(near_gap, Splat(d, kNear))),
        MulAdd(far_sum, Splat(d, kFar2), Mul(near_sum, Splat(d, kNear2))),
        MulAdd(far_gap, Splat(d, kFar2 * kFar), MulAdd(near_gap, Splat(d, kNear2 * kNear), p5)));
}

template <bool kAtEdge>
void WinogradInputAt(const Real* x, const ImageTile tile, Real* points, int64_t pitch,
                     Real* scratch) {
  constexpr int kSide = kWinogradInputs;
  ForChannels(tile.channels, [&](auto lanes, int64_t channel) PADDLE_KERNELS_LAMBDA {
    const auto d = lanes.d;
    const int64_t width = Width(d);
    for (int row = 0; row < kSide; ++row) {
      const bool inside = row >= tile.first_row && row < tile.end_row;
      const int64_t start = tile.offset + row * tile.pitch + channel;
      const auto read = [&](int i) PADDLE_KERNELS_LAMBDA {
        const bool exists = !kAtEdge || (inside && i >= tile.first_column && i < tile.end_column);
        return exists ? lanes.Read(x + start + i * tile.step) : Zero(d);
      };
      ToPoints(d, read, [&](int i, auto v) PADDLE_KERNELS_LAMBDA {
        StoreU(v, d, scratch + (i * kSide + row) * width);
      });
    }
    for (int column = 0; column < kSide; ++column) {
      const Real* from = scratch + column * kSide * width;
      Real* to = points + column * pitch + channel;
      ToPoints(
          d, [&](int i) PADDLE_KERNELS_LAMBDA { return LoadU(d, from + i * width); },
          [&](int i, auto v) PADDLE_KERNELS_LAMBDA { StoreU(v, d, to + i * kSide * pitch); });
    }
  });
}

void WinogradInput(const Real* x, const ImageTile& tile, Real* points, int64_t pitch,
                   Real* scratch) {
  const bool inside = tile.first_row <= 0 && tile.end_row >= kWinogradInputs &&
                      tile.first_column <= 0 && tile.end_column >= kWinogradInputs;
  (inside ? WinogradInputAt<false> : WinogradInputAt<true>)(x, tile, points, pitch, scratch);
}

bool WinogradOutput(const Real* points, int64_t pitch, const TileOutput& output,
                    const ImageTile& tile, Real* scratch) {
  if (tile.end_row <= 0 || tile.end_column <= 0) return true;
  constexpr int kSide = kWinogradInputs;
  const TileWriter writer(output, tile, scratch + kWinogradPoints * Width(Narrow<Real>()));
  const int64_t rows = tile.end_row;
  ForChannels(tile.channels, [&](auto lanes, int64_t channel) PADDLE_KERNELS_LAMBDA {
    const auto d = lanes.d;
    const int64_t width = Width(d);
    for (int column = 0; column < kSide; ++column) {
      const Real* from = points + column * pitch + channel;
      Real* to = scratch + column * width;
      FromPoints(
          d, [&](int i) PADDLE_KERNELS_LAMBDA { return LoadU(d, from + i * kSide * pitch); },
          [&](auto... v) PADDLE_KERNELS_LAMBDA { ((StoreU(v, d, to), to += kSide * width), ...); });
    }
    for (int64_t row = 0; row < rows; ++row) {
      const Real* from = scratch + row * kSide * width;
      FromPoints(
          d, [&](int i) PADDLE_KERNELS_LAMBDA { return LoadU(d, from + i * width); },
          [&](auto... v) PADDLE_KERNELS_LAMBDA { writer.Write(lanes, channel, row, 0, v...); });
    }
  });
  return writer.Close();
}

}  // namespace
}  // namespace paddle_kernels
