// Fast paths for activations, arithmetic, scale and dropout.
#pragma once

#include <cmath>

#include "../shapes.h"
#include "tensors.h"

namespace paddle_kernels {

template <typename T>
const ElementLoops<T>& LoopsFor() {
  if constexpr (std::is_same_v<T, float>) {
    return loops->f32;
  } else {
    return loops->f64;
  }
}

// Whether a sample of x holds a value on which the loop, though right, is slower than Paddle's.
// Values too rare to be in the sample cost little.
template <typename T>
bool HasSlowValues(Unary op, const T* x, int64_t count) {
  const bool is_angle = op == kSin || op == kCos;
  const bool is_polynomial = is_angle || op == kExp || op == kSigmoid || op == kSilu ||
                             op == kTanh || op == kGelu || op == kGeluTanh;
  if (!is_polynomial) return false;
  // The powers of anything smaller are subnormal.
  constexpr T kTiny = sizeof(T) == sizeof(float) ? 0x1p-32 : 0x1p-256;
  // An odd step does not keep to one column of the usual shapes.
  const int64_t step = (is_angle ? count / 256 : count / 16) | 1;
  for (int64_t i = 0; i < count; i += step) {
    const T magnitude = std::abs(x[i]);
    if (magnitude > 0 && magnitude < kTiny) return true;
    if (is_angle && magnitude > kLargestFastAngle<T>) return true;
  }
  return false;
}

template <typename T>
bool RunUnary(const CPUContext& context, Unary op, const DenseTensor& x, DenseTensor* out, T a = 0,
              T b = 0) {
  const InAndOut<T> data(context, x, out);
  if (!data || HasSlowValues(op, data.in, data.count)) return false;
  LoopsFor<T>().unary[op](data.in, data.out, data.count, a, b);
  return true;
}

template <typename T, Unary kOp>
bool Activation(const CPUContext& context, const DenseTensor& x, DenseTensor* out) {
  return RunUnary<T>(context, kOp, x, out);
}

// The slope is a float in Paddle 3.2, and a double from 3.3.
template <typename Slope>
bool LeakyRelu(const CPUContext& context, const DenseTensor& x, Slope slope, DenseTensor* out) {
  // Paddle takes the larger of x and slope * x, which differs at infinities for other slopes.
  const float rounded = slope;
  return rounded > 0 && rounded < 1 && RunUnary(context, kLeakyRelu, x, out, rounded);
}

inline bool HardSigmoid(const CPUContext& context, const DenseTensor& x, float slope, float offset,
                        DenseTensor* out) {
  return RunUnary(context, kHardSigmoid, x, out, slope, offset);
}

inline bool Gelu(const CPUContext& context, const DenseTensor& x, bool approximate,
                 DenseTensor* out) {
  return RunUnary<float>(context, approximate ? kGeluTanh : kGelu, x, out);
}

template <typename T>
bool Pow(const CPUContext& context, const DenseTensor& x, const phi::Scalar& factor,
         DenseTensor* out) {
  // Paddle rounds the exponent to a float, even for a tensor of doubles.
  const float exponent = factor.to<float>();
  // Without vectors, the C library is faster on a fraction.
  if (!loops->has_vectors && exponent != std::trunc(exponent)) return false;
  return exponent != 0 && exponent != 1 && std::abs(exponent) <= kLargestFastExponent &&
         RunUnary<T>(context, kPow, x, out, exponent);
}

template <typename T>
bool Scale(const CPUContext& context, const DenseTensor& x, const phi::Scalar& scale,
           const phi::Scalar& bias, bool bias_after_scale, DenseTensor* out) {
  return bias_after_scale && RunUnary(context, kScale, x, out, scale.to<T>(), bias.to<T>());
}

// In inference, dropout only scales. Adding -0 changes no value, not even the sign of a zero.
inline bool Dropout(const CPUContext& context, const DenseTensor& x, const OptionalTensor& /*seed*/,
                    const phi::Scalar& probability, bool is_test, const std::string& mode,
                    int /*seed*/, bool /*fix_seed*/, DenseTensor* out, DenseTensor* /*mask*/) {
  // In the other mode, Paddle refuses fewer than two axes.
  const bool only_copies = mode == "upscale_in_train";
  if (!is_test || (!only_copies && x.dims().size() < 2)) return false;
  const float kept = only_copies ? 1 : 1 - probability.to<float>();
  return RunUnary(context, kScale, x, out, kept, -0.f);
}

template <typename T, Binary kOp>
bool RunBinary(const CPUContext& context, const DenseTensor& x, const DenseTensor& y,
               const phi::DDim& y_shape, DenseTensor* out) {
  const T *a = Input<T>(x), *b = Input<T>(y);
  if (!a || !b) return false;
  const auto walk = Broadcast(x.dims().Get(), x.dims().size(), y_shape.Get(), y_shape.size());
  if (!walk) return false;
  int64_t count = 1;
  for (int axis = 0; axis < walk->rank; ++axis) count *= walk->size[axis];
  // On many short rows that end in a partial vector, Paddle's scalar loop is as fast. On a few, its
  // setup would cost more.
  const int64_t columns = walk->size[walk->rank - 1];
  if (count > 64 && columns < 16 && columns != 8) return false;
  T* result = Output<T>(context, out, count);
  if (!result || !SameOrApart(a, x.numel(), result, count) ||
      !SameOrApart(b, y.numel(), result, count)) {
    return false;
  }
  LoopsFor<T>().binary[kOp](a, b, result, *walk);
  return true;
}

template <typename T, Binary kOp>
bool Arithmetic(const CPUContext& context, const DenseTensor& x, const DenseTensor& y,
                DenseTensor* out) {
  return RunBinary<T, kOp>(context, x, y, y.dims(), out);
}

// The axes of y line up with those of x from `axis` on, as a convolution's bias does.
inline bool AddAtAxis(const CPUContext& context, const DenseTensor& x, const DenseTensor& y,
                      int axis, DenseTensor* out) {
  if (axis == -1) return Arithmetic<float, kAdd>(context, x, y, out);
  const int rank = x.dims().size();
  if (axis < 0 || axis > rank - y.dims().size()) return false;
  phi::DDim aligned = x.dims();
  for (int i = 0; i < rank; ++i) {
    aligned[i] = i >= axis && i - axis < y.dims().size() ? y.dims()[i - axis] : 1;
  }
  return RunBinary<float, kAdd>(context, x, y, aligned, out);
}

}  // namespace paddle_kernels
