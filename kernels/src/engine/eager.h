// The engine's products for a single call, as eager mode makes them. Weights are packed each time.
//
// Arrays are dense, row-major and not empty, and the output overlaps no input. Each function
// returns false if it could not run, as when memory is short. Both need UsableLoops().
#pragma once

#include "../loops.h"
#include "shape.h"

namespace paddle_kernels::engine {

// Both shapes have two axes or more. The leading ones broadcast.
bool MultiplyMatrices(const float* x, const Shape& x_shape, bool transpose_x, const float* y,
                      const Shape& y_shape, bool transpose_y, float* out, int threads);

// As Loops::convolve, on NCHW images. The filter must be finite.
bool Convolve(const float* x, const float* filter, float* out, const Convolution&, int threads);

}  // namespace paddle_kernels::engine
