// The sizes and numbers that every way of convolving needs.
#pragma once

#include "padded_plane.h"

namespace paddle_kernels {
namespace {

// CBLAS's numbers.
constexpr int kRowMajor = 101, kAsIs = 111, kTransposed = 112;

// BLAS can be much faster on rows that start on cache lines.
constexpr int64_t kLine = kCacheLine / sizeof(float);

int64_t InPlane(const Convolution& c) { return c.height.in * c.width.in; }
int64_t OutPlane(const Convolution& c) { return c.height.out * c.width.out; }
int64_t Taps(const Convolution& c) { return c.height.kernel * c.width.kernel; }
int64_t ScratchLimit(const Convolution& c) { return ScratchLimit(c.in_channels * InPlane(c)); }

int64_t DivideUp(int64_t a, int64_t b) { return (a + b - 1) / b; }
int64_t RoundUp(int64_t a, int64_t b) { return DivideUp(a, b) * b; }

// The size of each part, when `total` is cut into as few even parts of at most `most` as can be.
int64_t EvenShare(int64_t total, int64_t most) { return DivideUp(total, DivideUp(total, most)); }

// The axis of up to `count` outputs, from output `first` on.
Axis Band(Axis axis, int64_t first, int64_t count) {
  axis.out = HWY_MIN(count, axis.out - first);
  axis.pad -= first * axis.stride;
  return axis;
}

}  // namespace
}  // namespace paddle_kernels
