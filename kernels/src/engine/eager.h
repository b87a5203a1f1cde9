// The engine's products for a single call, as eager mode makes them. Weights are packed each time.
//
// Arrays are row-major and not empty, and the output overlaps no input. All need UsableLoops().
#pragma once

#include "../loops.h"
#include "shape.h"

namespace paddle_kernels::engine {

// A product of fewer multiply-adds takes less time than its plan.
constexpr int64_t kLeastPlannedWork = 1 << 12;

// Both arrays are dense, and have two axes or more. The leading ones broadcast. Returns false if it
// could not run, as when memory is short.
bool MultiplyMatrices(const float* x, const Shape& x_shape, bool transpose_x, const float* y,
                      const Shape& y_shape, bool transpose_y, float* out, int threads);

// What the loops' convolutions can call in place of BLAS. As they do, a caller must pass row-major
// matrices, an alpha of 1 and a beta of 0. The latest `threads` holds for the whole process.
Gemm GemmOn(int threads);

}  // namespace paddle_kernels::engine
