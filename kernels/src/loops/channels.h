// Walks along a pixel's channels, a vector at a time.
#pragma once

#include <utility>

#include "splat.h"

#define PADDLE_KERNELS_LAMBDA __attribute__((always_inline))

namespace paddle_kernels {
namespace {

using Single = ScalableTag<Real>;

// RVV's vectors cannot be the elements of an array. So a tile keeps its sums in a parameter pack,
// and these numbers say which is which.
template <int... kIndex>
using Indices = std::integer_sequence<int, kIndex...>;
template <int kCount>
using Upto = std::make_integer_sequence<int, kCount>;

// Calls f with each of the numbers, as a constant.
template <int... kIndex, class F>
PADDLE_KERNELS_INLINE void Unroll(Indices<kIndex...>, F f) {
  (f(std::integral_constant<int, kIndex>()), ...);
}

// Keeps GCC from rewriting several pointers as a base and an index. On RISC-V that would put an
// addition before each load, and on Arm it would part the stores of a pair.
template <typename T>
PADDLE_KERNELS_INLINE void Advance(T*& pointer, int64_t distance) {
  pointer += distance;
  if constexpr (!HWY_ARCH_X86) asm("" : "+r"(pointer));
}

template <class D>
struct Whole {
  static constexpr bool kIsWhole = true;
  D d;
  PADDLE_KERNELS_INLINE Vec<D> Read(const TFromD<D>* from) const { return LoadU(d, from); }
  PADDLE_KERNELS_INLINE void Write(Vec<D> v, TFromD<D>* to) const { StoreU(v, d, to); }
  // The same lanes in float32.
  PADDLE_KERNELS_INLINE auto wide() const { return Whole<Rebind<float, D>>(); }
};

// The first lanes of a vector. The others read as 0.
template <class D>
struct Part {
  static constexpr bool kIsWhole = false;
  D d;
  int64_t count;
  PADDLE_KERNELS_INLINE Vec<D> Read(const TFromD<D>* from) const { return LoadN(d, from, count); }
  PADDLE_KERNELS_INLINE void Write(Vec<D> v, TFromD<D>* to) const { StoreN(v, d, to, count); }
  PADDLE_KERNELS_INLINE auto wide() const { return Part<Rebind<float, D>>{{}, count}; }
};

// Calls f(lanes, first channel), where `lanes` is a Whole or a Part.
template <class D = Narrow<Real>, class F>
PADDLE_KERNELS_INLINE void ForChannels(int64_t count, F f) {
  using Last = std::conditional_t<kIsRvv, Single, D>;
  int64_t first = 0;
  for (; first + Width(D()) <= count; first += Width(D())) f(Whole<D>(), first);
  if constexpr (kIsRvv) {
    for (; first + Width(Last()) <= count; first += Width(Last())) f(Whole<Last>(), first);
  }
  if (first < count) f(Part<Last>{{}, count - first}, first);
}

}  // namespace
}  // namespace paddle_kernels
