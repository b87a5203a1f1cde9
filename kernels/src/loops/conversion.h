// Between the elements' type and float32, in which long sums and costly functions are computed.
#pragma once

#include "channels.h"

namespace paddle_kernels {
namespace {

// As many elements as a vector of float32 holds.
using Widenable = Rebind<Real, Medium<float>>;

template <class D>
PADDLE_KERNELS_INLINE auto Widened(D, Vec<D> v) {
  if constexpr (kIsFloat16) {
    return PromoteTo(Rebind<float, D>(), v);
  } else {
    return v;
  }
}

template <class D>
PADDLE_KERNELS_INLINE Vec<D> Narrowed(D d, Vec<Rebind<float, D>> v) {
  if constexpr (kIsFloat16) {
    return DemoteTo(d, v);
  } else {
    return v;
  }
}

// Calls f(lanes, i) for each of so many elements. The lanes fit a vector of float32.
template <class F>
PADDLE_KERNELS_INLINE void ForWidenable(int64_t count, F f) {
  const int64_t width = Width(Widenable());
  int64_t i = 0;
  for (; i + 4 * width <= count; i += 4 * width) {
    Unroll(Upto<4>(), [&](int n) PADDLE_KERNELS_LAMBDA { f(Whole<Widenable>(), i + n * width); });
  }
  for (; i + width <= count; i += width) f(Whole<Widenable>(), i);
  if (i < count) f(Part<Widenable>{{}, count - i}, i);
}

void ToFloat32(const Real* x, float* out, int64_t count) {
  ForWidenable(count, [&](auto lanes, int64_t i) PADDLE_KERNELS_LAMBDA {
    lanes.wide().Write(Widened(lanes.d, lanes.Read(x + i)), out + i);
  });
}

void FromFloat32(const float* x, Real* out, int64_t count) {
  ForWidenable(count, [&](auto lanes, int64_t i) PADDLE_KERNELS_LAMBDA {
    lanes.Write(Narrowed(lanes.d, lanes.wide().Read(x + i)), out + i);
  });
}

}  // namespace
}  // namespace paddle_kernels
