// Conversions in which Paddle loses a number, or half of its digits.
#pragma once

#include <complex>

#include "correction.h"
#include "paddle/phi/kernels/activation_grad_kernel.h"
#include "paddle/phi/kernels/activation_kernel.h"
#include "paddle/phi/kernels/cast_kernel.h"
#include "paddle/phi/kernels/fill_kernel.h"
#include "paddle/phi/kernels/full_kernel.h"
#include "paddle/phi/kernels/scale_kernel.h"

namespace paddle_kernels::fixes {

// Paddle's conversion to float16 shifts by 64 bits or more below about 1e-23. Any number below this
// bound rounds to zero, even after it has been multiplied by the largest float16.
constexpr float kTiny = 1e-15f;

// `x` itself, or a copy in which each value that is found is replaced.
template <class T, class Find, class Substitute>
DenseTensor Replacing(const CPUContext& context, const DenseTensor& x, Find find,
                      Substitute substitute) {
  const int64_t count = CountOf<T>(x);
  if (count == 0 || !Any(static_cast<const T*>(x.data()), count, find)) return x;
  DenseTensor copy = CopyOf(context, x);
  T* values = static_cast<T*>(copy.data());
  for (int64_t i = 0; i < count; ++i)
    values[i] = find(values[i]) ? substitute(values[i]) : values[i];
  return copy;
}

inline DenseTensor WithoutTinyValues(const CPUContext& context, const DenseTensor& x) {
  if (x.dtype() == DataType::BFLOAT16) {
    static const uint16_t tiny = phi::dtype::bfloat16(kTiny).x;
    return Replacing<uint16_t>(
        context, x, [](uint16_t bits) { return uint16_t((bits & 0x7fff) - 1) < tiny; },
        [](uint16_t bits) { return bits & 0x8000; });
  }
  return WithRealType(x, [&](auto zero) {
    using T = decltype(zero);
    return Replacing<T>(
        context, x, [](T value) { return (std::abs(value) < kTiny) & (value != 0); },
        [](T value) { return value * 0; });
  });
}

template <class Argument>
const Argument& WithoutTinyValue(const Argument& argument) {
  return argument;
}

inline Scalar WithoutTinyValue(const Scalar& scalar) {
  const double value = scalar.to<double>();
  return std::abs(value) < kTiny ? Scalar(value * 0) : scalar;
}

inline void CorrectFloat16Underflow() {
  CORRECT("cast", CastKernel,
          {DataType::BFLOAT16, DataType::FLOAT32, DataType::FLOAT64, DataType::COMPLEX64,
           DataType::COMPLEX128},
          [](auto original, auto& context, auto& x, DataType type, auto* out) {
            if (type != DataType::FLOAT16) return original(context, x, type, out);
            original(context, WithoutTinyValues(context, x), type, out);
          });
  const std::vector types{DataType::FLOAT16};
  const auto with_scalars = [](auto original, auto& context, const auto&... arguments) {
    original(context, WithoutTinyValue(arguments)...);
  };
  CORRECT("full", FullKernel, types, with_scalars);
  CORRECT("full_like", FullLikeKernel, types, with_scalars);
  CORRECT("fill", FillKernel, types, with_scalars);
  CORRECT("scale", ScaleKernel, types, with_scalars);
  CORRECT("exp", ExpKernel, types, [](auto original, auto& context, auto& x, auto* out) {
    // These are the bits of -32, whose exponential rounds to zero, and of minus infinity.
    constexpr uint16_t kLow = 0xd000, kLowest = 0xfc00;
    const auto is_lower = [](uint16_t bits) { return (bits > kLow) & (bits < kLowest); };
    original(context, Replacing<uint16_t>(context, x, is_lower, [](uint16_t) { return kLow; }),
             out);
  });
}

// Paddle rounds the exponent to float32.
inline bool LosesDigits(const Scalar& exponent) {
  return exponent.dtype() == DataType::FLOAT64 && exponent.to<double>() != exponent.to<float>();
}

template <class T>
void Power(const CPUContext& context, const DenseTensor& x, double exponent, DenseTensor* out) {
  const T* values = static_cast<const T*>(x.data());
  T* result = static_cast<T*>(context.Alloc(out, x.dtype()));
  for (int64_t i = 0; i < x.numel(); ++i) result[i] = std::pow(values[i], exponent);
}

inline void CorrectDoublePowers() {
  CORRECT("pow", PowKernel, {DataType::FLOAT64, DataType::COMPLEX128},
          [](auto original, auto& context, auto& x, const Scalar& exponent, auto* out) {
            if (!x.numel() || !LosesDigits(exponent)) return original(context, x, exponent, out);
            const auto power =
                x.dtype() == DataType::FLOAT64 ? Power<double> : Power<std::complex<double>>;
            power(context, x, exponent.to<double>(), out);
          });
  CORRECT("pow_grad", PowGradKernel, {DataType::FLOAT64},
          [](auto original, const CPUContext& context, const DenseTensor& x,
             const DenseTensor& out_grad, const Scalar& exponent, auto* x_grad) {
            if (!x.numel() || !LosesDigits(exponent))
              return original(context, x, out_grad, exponent, x_grad);
            const double p = exponent.to<double>(), *values = x.data<double>();
            std::transform(
                values, values + x.numel(), out_grad.data<double>(), context.Alloc<double>(x_grad),
                [p](double value, double dy) { return dy * p * std::pow(value, p - 1); });
          });
}

}  // namespace paddle_kernels::fixes
