// The activation and the scalars that follow a sum. Each treats NaN as Paddle's kernel does.
#pragma once

#include "costly.h"

namespace paddle_kernels {
namespace {

PADDLE_KERNELS_INLINE bool IsCostly(const Epilogue& epilogue) {
  return epilogue.activation >= Activation::kSigmoid;
}

template <class D>
PADDLE_KERNELS_INLINE Vec<D> Relu(D d, Vec<D> x) {
  // On every target, the maximum of a NaN and 0 is 0.
  return Max(x, Splat(d, 0));
}

template <class D>
PADDLE_KERNELS_INLINE Vec<D> Rescale(D d, Vec<D> x, float scale, float shift) {
  return MulAdd(x, Splat(d, scale), Splat(d, shift));
}

// Applies an epilogue to sums that are still in registers. A costly one is left to FinishCostly.
template <class D, class... V>
PADDLE_KERNELS_INLINE void Finish(D d, const Epilogue& epilogue, V&... v) {
  const float a = epilogue.a, b = epilogue.b, scale = epilogue.scale, shift = epilogue.shift;
  switch (epilogue.activation) {
    case Activation::kNone:
      break;
    case Activation::kRelu:
      ((v = Relu(d, v)), ...);
      break;
    case Activation::kClip:
      ((v = AtMost(d, AtLeast(d, v, Real(a)), Real(b))), ...);
      break;
    case Activation::kHardSwish:
      // The gate takes the scale, so that nothing overflows where the result does not.
      ((v = Mul(v, Mul(Min(Max(Add(v, Splat(d, 3)), Splat(d, 0)), Splat(d, 6)), Splat(d, scale)))),
       ...);
      if (shift != 0) ((v = Add(v, Splat(d, shift))), ...);
      return;
    case Activation::kLeakyRelu:
      ((v = Max(v, Mul(v, Splat(d, a)))), ...);
      break;
    default:
      return;
  }
  if (shift != 0) {
    ((v = Rescale(d, v, scale, shift)), ...);
  } else if (scale != 1) {
    ((v = Mul(v, Splat(d, scale))), ...);
  }
}

// Calls f(from, to, count) for each row, or once if the rows are contiguous.
template <class F>
PADDLE_KERNELS_INLINE void ForRows(const Real* x, int64_t x_pitch, const Block& out, F f) {
  const bool dense = x_pitch == out.columns && out.pitch == out.columns;
  const int64_t rows = dense ? 1 : out.rows, columns = dense ? out.rows * out.columns : out.columns;
  for (int64_t row = 0; row < rows; ++row)
    f(x + row * x_pitch, out.data + row * out.pitch, columns);
}

void Activate(const Epilogue& original, const Real* x, int64_t x_pitch, const Block& out) {
  Epilogue epilogue = original;
  if (IsCostly(epilogue)) {
    ForRows(x, x_pitch, out, [&](const Real* from, Real* to, int64_t count) {
      ApplyCostly(epilogue, from, to, count);
    });
    epilogue.activation = Activation::kNone;
    x = out.data, x_pitch = out.pitch;
  }
  const bool idle =
      epilogue.activation == Activation::kNone && epilogue.scale == 1 && epilogue.shift == 0;
  if (idle && x == out.data) return;
  const auto finish = [&](auto v) {
    Finish(Medium<Real>(), epilogue, v);
    return v;
  };
  ForRows(x, x_pitch, out, [&](const Real* from, Real* to, int64_t count) PADDLE_KERNELS_LAMBDA {
    Map(Medium<Real>(), to, count, finish, from);
  });
}

PADDLE_KERNELS_INLINE void FinishCostly(const Epilogue& epilogue, const Block& out) {
  if (IsCostly(epilogue)) Activate(epilogue, out.data, out.pitch, out);
}

}  // namespace
}  // namespace paddle_kernels
