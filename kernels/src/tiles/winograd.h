// The transforms of Winograd's F(4x4, 3x3), for one tile and all of its channels.
#pragma once

#include "epilogue.h"

namespace paddle_kernels {
namespace {

constexpr float kNear = kWinogradNear, kNear2 = kNear * kNear;
constexpr float kFar = kWinogradFar, kFar2 = kFar * kFar;

// Six inputs along one axis become six points: 0, +-near, +-far and infinity.
template <class D, class Read, class Write>
PADDLE_KERNELS_INLINE void ToPoints(D d, Read read, Write write) {
  const auto x0 = read(0), x1 = read(1), x2 = read(2), x3 = read(3), x4 = read(4), x5 = read(5);
  const auto sum = Splat(d, kNear2 + kFar2), product = Splat(d, kNear2 * kFar2);
  write(0, NegMulAdd(x2, sum, MulAdd(x0, product, x4)));
  auto even = NegMulAdd(x2, Splat(d, kFar2), x4), odd = NegMulAdd(x1, Splat(d, kFar2), x3);
  write(1, MulAdd(odd, Splat(d, kNear), even));
  write(2, NegMulAdd(odd, Splat(d, kNear), even));
  even = NegMulAdd(x2, Splat(d, kNear2), x4), odd = NegMulAdd(x1, Splat(d, kNear2), x3);
  write(3, MulAdd(odd, Splat(d, kFar), even));
  write(4, NegMulAdd(odd, Splat(d, kFar), even));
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
void WinogradInputAt(const float* x, const WinogradTile tile, float* points, int64_t pitch,
                     float* scratch) {
  constexpr int kSide = kWinogradInputs;
  ForChannels(tile.channels, [&](auto lanes, int64_t channel) PADDLE_KERNELS_LAMBDA {
    const auto d = lanes.d;
    const int64_t width = Width(d);
    for (int row = 0; row < kSide; ++row) {
      const bool inside = row >= tile.first_row && row < tile.end_row;
      const int64_t start = tile.offset + row * tile.row_pitch + channel;
      const auto read = [&](int i) PADDLE_KERNELS_LAMBDA {
        const bool exists = !kAtEdge || (inside && i >= tile.first_column && i < tile.end_column);
        return exists ? lanes.Read(x + start + i * tile.channels) : Zero(d);
      };
      ToPoints(d, read, [&](int i, auto v) PADDLE_KERNELS_LAMBDA {
        StoreU(v, d, scratch + (i * kSide + row) * width);
      });
    }
    for (int column = 0; column < kSide; ++column) {
      const float* from = scratch + column * kSide * width;
      float* to = points + column * pitch + channel;
      ToPoints(
          d, [&](int i) PADDLE_KERNELS_LAMBDA { return LoadU(d, from + i * width); },
          [&](int i, auto v) PADDLE_KERNELS_LAMBDA { StoreU(v, d, to + i * kSide * pitch); });
    }
  });
}

void WinogradInput(const float* x, const WinogradTile& tile, float* points, int64_t pitch,
                   float* scratch) {
  const bool inside = tile.first_row <= 0 && tile.end_row >= kWinogradInputs &&
                      tile.first_column <= 0 && tile.end_column >= kWinogradInputs;
  (inside ? WinogradInputAt<false> : WinogradInputAt<true>)(x, tile, points, pitch, scratch);
}

bool WinogradOutput(const float* points, int64_t pitch, const float* bias, const float* residual,
                    const Epilogue& epilogue, float* out, const WinogradTile& tile,
                    float* scratch) {
  constexpr int kSide = kWinogradInputs;
  const int64_t rows = HWY_MIN(tile.end_row, kWinogradOutputs), step = tile.channels;
  const int64_t columns = HWY_MIN(tile.end_column, kWinogradOutputs);
  bool finite = true;
  ForChannels(tile.channels, [&](auto lanes, int64_t channel) PADDLE_KERNELS_LAMBDA {
    const auto d = lanes.d;
    const int64_t width = Width(d);
    for (int column = 0; column < kSide; ++column) {
      const float* from = points + column * pitch + channel;
      float* to = scratch + column * width;
      FromPoints(
          d, [&](int i) PADDLE_KERNELS_LAMBDA { return LoadU(d, from + i * kSide * pitch); },
          [&](auto... v) PADDLE_KERNELS_LAMBDA { ((StoreU(v, d, to), to += kSide * width), ...); });
    }
    const auto offset = LoadU(d, bias + channel);
    auto total = Zero(d);
    for (int64_t row = 0; row < rows; ++row) {
      const float* from = scratch + row * kSide * width;
      const int64_t start = tile.offset + row * tile.row_pitch + channel;
      const auto finish = [&](auto... v) PADDLE_KERNELS_LAMBDA {
        ((total = Add(total, v), v = Add(v, offset)), ...);
        int64_t i = 0;
        if (residual) {
          ((i < columns ? void(v = Add(v, lanes.Read(residual + start + i++ * step))) : void()),
           ...);
        }
        Finish(d, epilogue, v...);
        i = 0;
        ((i < columns ? lanes.Write(v, out + start + i++ * step) : void()), ...);
      };
      FromPoints(
          d, [&](int i) PADDLE_KERNELS_LAMBDA { return LoadU(d, from + i * width); }, finish);
    }
    finite &= AllTrue(d, IsFinite(total));
  });
  FinishCostly(epilogue, {out + tile.offset, tile.row_pitch, rows, columns * step});
  return finite;
}

}  // namespace
}  // namespace paddle_kernels
