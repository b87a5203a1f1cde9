// Depthwise convolution. A tile is a few neighbouring pixels of one vector of channels.
#pragma once

#include "epilogue.h"

namespace paddle_kernels {
namespace {

constexpr int kPixels = 8;

// What the tiles of all channels have in common, at one place in the image.
struct Strip {
  // These are offsets, since a window may start in the padding.
  int64_t x, weights, out;
  int64_t taps_down, x_pitch;
  // The input's columns that exist, counted from the first window's start, and the output's.
  int64_t first, end, pixels;
};

// Adds one input column to each sum whose window covers it.
template <int kColumn, int kStride, int kPixel, int... kTap, class V, class... W>
PADDLE_KERNELS_INLINE void AddColumn(V x, V& sum, Indices<kTap...>, W... weight) {
  ((kColumn - kPixel * kStride == kTap ? void(sum = MulAdd(x, weight, sum)) : void()), ...);
}

// The same sums as below, ordered for an in-order RVV core. That stalls at a scalar instruction
// among products, and overlaps a load with them only if they share no register. So each column has
// a pointer, which all move at once, and is loaded while the one before it is added.
template <int kStride, class L, int... kPixel, int... kTap, int... kColumn, class... V>
PADDLE_KERNELS_INLINE void AddRowsInOrder(const Real* x, const Real* weights, int64_t step,
                                          const Strip& strip, L lanes, Indices<kPixel...>,
                                          Indices<kTap...> taps, Indices<kColumn...> columns,
                                          V&... sum) {
  const Real *inputs[] = {(x + kColumn * step)...}, *filter[] = {(weights + kTap * step)...};
  for (int64_t left = strip.taps_down; left > 0; --left) {
    auto next = lanes.Read(inputs[0]);
    [&](auto... weight) PADDLE_KERNELS_LAMBDA {
      Unroll(columns, [&](auto column) PADDLE_KERNELS_LAMBDA {
        const auto v = next;
        if constexpr (column + 1 < sizeof...(kColumn)) next = lanes.Read(inputs[column + 1]);
        (AddColumn<column, kStride, kPixel>(v, sum, taps, weight...), ...);
      });
    }(lanes.Read(filter[kTap])...);
    // GCC's scheduler moves nothing across this.
    asm volatile("");
    (Advance(inputs[kColumn], strip.x_pitch), ...);
    (Advance(filter[kTap], taps.size() * step), ...);
  }
}

// kWidth and kStride are the filter's, or 0 for any. With them known, each input is loaded once.
template <int kWidth, int kStride, bool kAtEdge, class L, int... kPixel, int... kTap,
          int... kColumn, class... V>
PADDLE_KERNELS_INLINE void DepthwiseTile(const Depthwise& layer, const Strip& strip, L lanes,
                                         int64_t channel, Indices<kPixel...> pixels,
                                         Indices<kTap...> taps, Indices<kColumn...> columns,
                                         V... sum) {
  const int64_t step = layer.channels, first = strip.first, end = strip.end;
  const Real* weights = layer.weights + strip.weights + channel;
  const Real* x = layer.x + strip.x + channel;
  // Wider windows would need more registers than there are.
  constexpr bool kInOrder = kIsRvv && !kAtEdge && kStride == 1 && kWidth <= 5;
  if constexpr (kInOrder) {
    AddRowsInOrder<kStride>(x, weights, step, strip, lanes, pixels, taps, columns, sum...);
  }
  for (int64_t left = kInOrder ? 0 : strip.taps_down; left > 0; --left, x += strip.x_pitch) {
    if constexpr (kWidth > 0) {
      [&](auto... weight) PADDLE_KERNELS_LAMBDA {
        const Real* from = x;
        const auto add = [&](auto column) PADDLE_KERNELS_LAMBDA {
          constexpr int kThis = decltype(column)::value;
          if (!kAtEdge || (kThis >= first && kThis < end)) {
            const auto v = lanes.Read(from);
            (AddColumn<kThis, kStride, kPixel>(v, sum, taps, weight...), ...);
          }
          from += step;
        };
        (add(std::integral_constant<int, kColumn>()), ...);
      }(lanes.Read(weights + kTap * step)...);
      weights += kWidth * step;
    } else {
      const Axis& width = layer.width;
      for (int64_t tap = 0; tap < width.kernel; ++tap, weights += step) {
        const auto weight = lanes.Read(weights);
        const auto add = [&](auto& total, int64_t column) PADDLE_KERNELS_LAMBDA {
          if (!kAtEdge || (column >= first && column < end)) {
            total = MulAdd(lanes.Read(x + column * step), weight, total);
          }
        };
        (add(sum, kPixel * width.stride + tap * width.dilation), ...);
      }
    }
  }
  const auto bias = lanes.Read(layer.bias + channel);
  ((sum = Add(sum, bias)), ...);
  Finish(lanes.d, layer.epilogue, sum...);
  Real* out = layer.out + strip.out + channel;
  const int64_t count = strip.pixels;
  ((!kAtEdge || kPixel < count ? lanes.Write(sum, out + kPixel * step) : void()), ...);
}

template <int kWidth, int kStride, bool kAtEdge, int... kPixel>
[[gnu::noinline]] void DepthwiseStrip(const Depthwise& layer, const Strip strip,
                                      Indices<kPixel...> pixels) {
  ForChannels(layer.channels, [&](auto lanes, int64_t channel) PADDLE_KERNELS_LAMBDA {
    DepthwiseTile<kWidth, kStride, kAtEdge>(layer, strip, lanes, channel, pixels, Upto<kWidth>(),
                                            Upto<(kPixels - 1) * kStride + kWidth>(),
                                            (void(kPixel), Zero(lanes.d))...);
  });
}

template <int kWidth, int kStride>
void DepthwiseRows(const Depthwise& layer, int64_t row, int64_t end_row) {
  const Axis &height = layer.height, &width = layer.width;
  const int64_t channels = layer.channels, pitch = width.in * channels;
  const int64_t span = (kPixels - 1) * width.stride + (width.kernel - 1) * width.dilation + 1;
  for (; row < end_row; ++row) {
    // Rows of padding add nothing, because the weights are finite.
    int64_t top = row * height.stride - height.pad, first_tap = 0, taps = 0;
    for (; top < 0 && first_tap < height.kernel; top += height.dilation) ++first_tap;
    while (first_tap + taps < height.kernel && top + taps * height.dilation < height.in) ++taps;
    for (int64_t column = 0; column < width.out; column += kPixels) {
      const int64_t left = column * width.stride - width.pad;
      const Strip strip{top * pitch + left * channels,
                        first_tap * width.kernel * channels,
                        (row * width.out + column) * channels,
                        taps,
                        pitch * height.dilation,
                        -left,
                        width.in - left,
                        width.out - column};
      if (left >= 0 && strip.end >= span && strip.pixels >= kPixels) {
        DepthwiseStrip<kWidth, kStride, false>(layer, strip, Upto<kPixels>());
      } else {
        DepthwiseStrip<kWidth, kStride, true>(layer, strip, Upto<kPixels>());
      }
    }
    const int64_t count = width.out * channels;
    FinishCostly(layer.epilogue, {layer.out + row * count, count, 1, count});
  }
}

void ConvolveDepthwise(const Depthwise& layer, int64_t row, int64_t end_row) {
  const auto is = [&](int64_t kernel, int64_t stride) {
    return layer.width.kernel == kernel && layer.width.stride == stride &&
           layer.width.dilation == 1;
  };
  if (is(3, 1)) return DepthwiseRows<3, 1>(layer, row, end_row);
  if (is(3, 2)) return DepthwiseRows<3, 2>(layer, row, end_row);
  if (is(5, 1)) return DepthwiseRows<5, 1>(layer, row, end_row);
  if (is(5, 2)) return DepthwiseRows<5, 2>(layer, row, end_row);
  if (is(7, 1)) return DepthwiseRows<7, 1>(layer, row, end_row);
  DepthwiseRows<0, 0>(layer, row, end_row);
}

}  // namespace
}  // namespace paddle_kernels
