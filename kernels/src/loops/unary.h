// Activations and other functions of one array. Each treats NaN as Paddle's kernel does.
#pragma once

#include "functions.h"

namespace paddle_kernels {
namespace {

template <Unary kOp, class D, typename T>
PADDLE_KERNELS_INLINE Vec<D> Apply(D d, Vec<D> x, T a, T b) {
  if constexpr (kOp == kExp) return Exp(d, x);
  if constexpr (kOp == kLog) return Log(d, x);
  if constexpr (kOp == kTanh) return Tanh(d, x);
  if constexpr (kOp == kSigmoid) return TimesSigmoid(d, Splat(d, 1), x);
  if constexpr (kOp == kSilu) return TimesSigmoid(d, x, x);
  if constexpr (kOp == kGelu) return Gelu(d, x);
  if constexpr (kOp == kGeluTanh) {
    // (1 + tanh t) / 2 is the sigmoid of 2t, and here t = sqrt(2 / pi) (x + 0.044715 x^3).
    const auto cubic = MulAdd(Mul(x, x), Mul(x, Splat(d, 0.044715f)), x);
    return TimesSigmoid(d, x, Mul(cubic, Splat(d, 1.5957691216f)));
  }
  if constexpr (kOp == kRelu) return IfThenElseZero(Gt(x, Splat(d, 0)), x);
  if constexpr (kOp == kRelu6) return AtMost(d, AtLeast(d, x, 0), 6);
  if constexpr (kOp == kLeakyRelu) return Max(x, Mul(x, Splat(d, a)));
  // These round the product before they add, as Paddle does.
  if constexpr (kOp == kScale) return Add(Mul(x, Splat(d, a)), Splat(d, b));
  if constexpr (kOp == kHardSigmoid) return AtMost(d, AtLeast(d, Apply<kScale>(d, x, a, b), 0), 1);
  if constexpr (kOp == kHardSwish) {
    return Mul(Mul(Min(Max(Add(x, Splat(d, 3)), Splat(d, 0)), Splat(d, 6)), x), Splat(d, 1.f / 6));
  }
}

template <Unary kOp, class D, typename T = TFromD<D>>
void UnaryLoop(const T* x, T* out, int64_t count, T a, T b) {
  const D d;
  Map(d, out, count, [&](auto v) { return Apply<kOp>(d, v, a, b); }, x);
}

template <Unary kOp, class D, typename T = TFromD<D>>
void QuickUnaryLoop(const T* x, T* out, int64_t count, T a, T b) {
  const D d;
  QuickMap(d, out, count, [&](auto v) { return Apply<kOp>(d, v, a, b); }, x);
}

template <bool kCosine, typename T>
void SinOrCosLoop(const T* x, T* out, int64_t count, T, T) {
  const Medium<T> d;
  constexpr T kLimit = kLargestFastAngle<T>;
  auto any_huge = MaskFalse(d);
  const auto keeping_huge_angles = [&](auto v) {
    const auto huge = Gt(Abs(v), Splat(d, kLimit));
    any_huge = Or(any_huge, huge);
    return IfThenElse(huge, v, SinOrCos<kCosine>(d, v));
  };
  Map(d, out, count, keeping_huge_angles, x);
  if (AllFalse(d, any_huge)) return;
  // The huge angles stand out among results that are at most 1. The C library reduces them.
  for (int64_t i = 0; i < count; ++i) {
    if (__builtin_fabs(out[i]) > kLimit) {
      out[i] = kCosine ? __builtin_cos(out[i]) : __builtin_sin(out[i]);
    }
  }
}

template <typename T>
void PowLoop(const T* x, T* out, int64_t count, T exponent, T) {
  const Medium<T> d;
  if (exponent == 2) {
    Map(Wide<T>(), out, count, [](auto v) { return Mul(v, v); }, x);
  } else if (exponent == 0.5) {
    // Unlike sqrt, pow gives 0 for -0, and infinity for minus infinity.
    const auto root = [&](auto v) { return IfThenElse(IsInf(v), Inf(d), Sqrt(Add(v, Zero(d)))); };
    Map(d, out, count, root, x);
  } else if (exponent == 0 || !(__builtin_fabs(exponent) <= kLargestFastExponent)) {
    for (int64_t i = 0; i < count; ++i) out[i] = __builtin_pow(x[i], exponent);
  } else if (const int whole = exponent; whole == exponent) {
    Map(d, out, count, [&](auto v) { return IntegerPower(d, v, whole); }, x);
  } else {
    Map(d, out, count, [&](auto v) { return FractionalPower(d, v, exponent); }, x);
  }
}

}  // namespace
}  // namespace paddle_kernels
