// The activations that need too many registers to run on a tile. All but gelu are computed in
// float32.
#pragma once

#include <fenv.h>

#include "conversion.h"
#include "unary.h"

namespace paddle_kernels {

#ifdef FLOAT16
extern const Loops kVectorLoops;
#endif

namespace {

#ifdef FLOAT16
// max(x, 0) - |x| tail(|x|), good to 5e-4. The fourth root of the normal distribution's tail is so
// smooth that a short polynomial fits it, from 0 to 5. As in Paddle, minus infinity gives NaN.
void GeluLoop(const Real* x, Real* out, int64_t count) {
  static constexpr float kRoot[] = {0.8408203f,   -0.1660156f,  -0.0552063f,
                                    0.009643555f, 0.002250671f, -0.0003974438f};
  const Narrow<Real> d;
  const auto gelu = [&](auto v) {
    const auto magnitude = Abs(AtMost(d, v, Real(5.f))), held = Min(magnitude, Splat(d, 5));
    auto root = Set(d, Real(kRoot[5]));
    Unroll(Upto<5>(), [&](int i) { root = MulAdd(root, held, Set(d, Real(kRoot[4 - i]))); });
    const auto square = Mul(root, root);
    return NegMulAdd(magnitude, Mul(square, square), Max(v, Splat(d, 0)));
  };
  QuickMap(d, out, count, gelu, x);
}

void ApplyCostly(const Epilogue& epilogue, const Real* x, Real* out, int64_t count) {
  if (epilogue.activation == Activation::kGelu) return GeluLoop(x, out, count);
  constexpr int64_t kPiece = 2048;
  alignas(kCacheLine) float values[kPiece];
  for (; count > 0; count -= kPiece, x += kPiece, out += kPiece) {
    const int64_t taken = HWY_MIN(count, kPiece);
    ToFloat32(x, values, taken);
    // The exp within a sigmoid may overflow, and does no harm.
    const bool had_overflow = fetestexcept(FE_OVERFLOW);
    kVectorLoops.activate({epilogue.activation, epilogue.a, epilogue.b, 1, 0}, values, taken,
                          {values, taken, 1, taken});
    if (!had_overflow && fetestexcept(FE_OVERFLOW)) feclearexcept(FE_OVERFLOW);
    FromFloat32(values, out, taken);
  }
}
#else
using RowLoop = void (*)(const float* x, float* out, int64_t count, float a, float b);

template <Activation kWhich>
void SimpleLoop(const float* x, float* out, int64_t count, float, float) {
  const Medium<float> d;
  const auto f = [&](auto v) {
    if constexpr (kWhich == Activation::kSqrt) return Sqrt(v);
    if constexpr (kWhich == Activation::kRsqrt) return Div(Splat(d, 1), Sqrt(v));
    if constexpr (kWhich == Activation::kAbs) return Abs(v);
    if constexpr (kWhich == Activation::kFloor) return Floor(v);
  };
  Map(d, out, count, f, x);
}

// In the order of Activation, from kSigmoid on.
constexpr RowLoop kCostlyLoops[] = {UnaryLoop<kSigmoid, Medium<float>>,
                                    UnaryLoop<kSilu, Medium<float>>,
                                    UnaryLoop<kGelu, Medium<float>>,
                                    UnaryLoop<kGeluTanh, Medium<float>>,
                                    UnaryLoop<kTanh, Medium<float>>,
                                    UnaryLoop<kExp, Medium<float>>,
                                    UnaryLoop<kLog, Medium<float>>,
                                    SimpleLoop<Activation::kSqrt>,
                                    SimpleLoop<Activation::kRsqrt>,
                                    PowLoop,
                                    SimpleLoop<Activation::kAbs>,
                                    SimpleLoop<Activation::kFloor>,
                                    SinOrCosLoop<false>,
                                    SinOrCosLoop<true>};

void ApplyCostly(const Epilogue& epilogue, const float* x, float* out, int64_t count) {
  const RowLoop loop = kCostlyLoops[int(epilogue.activation) - int(Activation::kSigmoid)];
  loop(x, out, count, epilogue.a, epilogue.b);
}
#endif

}  // namespace
}  // namespace paddle_kernels
