// Max and average pooling.
#pragma once

#include <cfloat>

#include "padded_plane.h"

namespace paddle_kernels {
namespace {

// The part of an output's window that lies in the input.
struct Window {
  Window(const Axis& axis, int64_t output) {
    const int64_t start = output * axis.stride - axis.pad;
    first = HWY_MAX(start, 0);
    count = HWY_MIN(start + axis.kernel, axis.in) - first;
    // Paddle takes the padding after the input to be as long as that before it.
    with_padding = HWY_MIN(start + axis.kernel, axis.in + axis.pad) - start;
  }
  int64_t first, count, with_padding;
};

float Divisor(Pooling pooling, const Window& rows, const Window& columns) {
  return pooling == kAverageWithPadding ? rows.with_padding * columns.with_padding
                                        : rows.count * columns.count;
}

// Paddle's maximum starts here, not at minus infinity.
constexpr float kLowest = -FLT_MAX;

void PoolWholePlanes(const float* x, float* out, Pooling pooling, int64_t planes, int64_t size) {
  for (int64_t i = 0; i < planes; ++i, x += size) {
    out[i] = pooling == kMax ? __builtin_fmaxf(Largest(x, size), kLowest) : Sum(x, size) / size;
  }
}

bool PoolPlanes(const float* x, float* out, Pooling pooling, int64_t planes, const Axis& height,
                const Axis& width) {
  const int64_t size = height.in * width.in;
  PaddedPlane plane(height, width, pooling == kMax ? kLowest : 0, ScratchLimit(planes * size));
  if (!plane.usable()) return false;
  const int64_t pitch = plane.pitch(), run = plane.run();
  const Scratch<float> totals(run + plane.Slack()), divisors(run);
  if (!totals || !divisors) return false;
  if (pooling != kMax) {
    Fill(divisors, run, 1);
    for (int64_t row = 0; row < height.out; ++row) {
      for (int64_t column = 0; column < width.out; ++column) {
        divisors[row * pitch + column] = Divisor(pooling, {height, row}, {width, column});
      }
    }
  }
  for (; planes > 0; --planes, x += size, out += height.out * width.out) {
    plane.Read(x);
    if (pooling == kMax) {
      FoldTaps(plane, kLowest, totals, [](auto top, auto v, int64_t) { return Max(top, v); });
    } else {
      FoldTaps(plane, 0, totals, [](auto sum, auto v, int64_t) { return Add(sum, v); });
      Map(
          Wide<float>(), totals, run, [](auto a, auto b) { return Div(a, b); }, &*totals,
          &*divisors);
    }
    CopyRows(totals, pitch, 1, out, width.out, height.out, width.out);
  }
  return true;
}

// With the channels last, the vectors run along them.
template <bool kIsMax>
void PoolPixels(const float* x, float* out, Pooling pooling, const Axis& height, const Axis& width,
                int64_t depth) {
  const Wide<float> d;
  for (int64_t row = 0; row < height.out; ++row) {
    for (int64_t column = 0; column < width.out; ++column, out += depth) {
      const Window rows(height, row), columns(width, column);
      const float* corner = x + (rows.first * width.in + columns.first) * depth;
      const auto over_window = [&](auto load) HWY_FLATTEN {
        auto total = Set(d, kIsMax ? kLowest : 0);
        for (int64_t i = 0; i < rows.count; ++i) {
          const float* pixel = corner + i * width.in * depth;
          for (int64_t j = 0; j < columns.count; ++j, pixel += depth) {
            total = kIsMax ? Max(total, load(pixel)) : Add(total, load(pixel));
          }
        }
        return kIsMax ? total : Div(total, Set(d, Divisor(pooling, rows, columns)));
      };
      int64_t i = 0;
      for (; i + Width(d) <= depth; i += Width(d)) {
        StoreU(over_window([&](const float* pixel) { return LoadU(d, pixel + i); }), d, out + i);
      }
      if (const int64_t rest = depth - i; rest > 0) {
        const auto load = [&](const float* pixel) { return LoadN(d, pixel + i, rest); };
        StoreN(over_window(load), d, out + i, rest);
      }
    }
  }
}

bool EveryWindowMeetsInput(const Axis& axis) {
  return Window(axis, 0).count > 0 && Window(axis, axis.out - 1).count > 0;
}

bool IsWhole(const Axis& axis) { return axis.out == 1 && axis.pad == 0 && axis.kernel >= axis.in; }

bool Pool(const float* x, float* out, Pooling pooling, int64_t planes, const Axis& height,
          const Axis& width, int64_t depth) {
  const int64_t size = height.in * width.in * depth;
  if (!EveryWindowMeetsInput(height) || !EveryWindowMeetsInput(width)) return false;
  // With few channels, few outputs or a long stride, the vectors would not repay their setting up.
  const bool whole = IsWhole(height) && IsWhole(width);
  const bool small = width.out < 6 || height.out * width.out < 36;
  if (depth > 1 ? depth < 4 : !whole && (small || width.stride > 2)) return false;
  // What Paddle makes of a NaN depends on its place in the window.
  if (pooling == kMax && HasNaN(x, planes * size)) return false;
  if (depth > 1) {
    const auto pool = pooling == kMax ? PoolPixels<true> : PoolPixels<false>;
    for (; planes > 0; --planes, x += size, out += height.out * width.out * depth) {
      pool(x, out, pooling, height, width, depth);
    }
    return true;
  }
  if (whole) {
    PoolWholePlanes(x, out, pooling, planes, size);
    return true;
  }
  return PoolPlanes(x, out, pooling, planes, height, width);
}

}  // namespace
}  // namespace paddle_kernels
