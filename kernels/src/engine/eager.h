// The engine's nodes for a single call, as eager mode makes them. Weights are packed each time.
//
// Arrays are row-major and not empty, and the output overlaps no input. All functions need
// UsableLoops(). One that returns false has left the whole output for the caller to compute.
#pragma once

#include "../loops.h"
#include "shape.h"

namespace paddle_kernels::engine {

// A product of fewer multiply-adds takes less time than its plan.
constexpr int64_t kLeastPlannedWork = 1 << 12;

// How many threads each call may use. It holds for the whole process.
void SetEagerThreads(int threads);

// Both arrays have two axes or more. The leading ones broadcast.
bool MultiplyMatrices(const float* x, const Shape& x_shape, bool transpose_x, const float* y,
                      const Shape& y_shape, bool transpose_y, float* out);

// Images are NCHW. In each Axis, `in` is the size of x, even in a transposed convolution.
struct Convolution {
  int64_t batch, in_channels, out_channels, groups;
  Axis height, width;
};

// The filter is [out_channels, in_channels / groups, height, width].
bool Convolve(const float* x, const float* filter, float* out, const Convolution&);
// The filter is [in_channels, out_channels / groups, height, width].
bool ConvolveTransposed(const float* x, const float* filter, float* out, const Convolution&);

// x is [planes, height, width, depth]: depth is 1 for NCHW, and the channels for NHWC.
bool PoolPlanes(const float* x, float* out, Pooling, int64_t planes, const Axis& height,
                const Axis& width, int64_t depth);

// The scales are those that gave the output's size, or 0 if that size was given itself.
struct Resizing {
  bool bilinear, align_corners, half_pixel;
  int64_t planes, in[2], out[2];
  double scales[2];
};

bool ResizePlanes(const float* x, float* out, const Resizing&);

}  // namespace paddle_kernels::engine
