// Splat(d, value) stands for a vector with one value in every lane.
//
// RVV's instructions can take that value from a scalar register, but Highway has no way to ask for
// it. GCC then keeps each constant in a vector register, runs out of them, and spends most of exp
// on reloading. So these few operations are written with intrinsics.
#pragma once

#include "lanes.h"

namespace paddle_kernels {
namespace {

#if HWY_TARGET != HWY_RVV

template <class D, typename Number>
PADDLE_KERNELS_INLINE Vec<D> Splat(D d, Number value) {
  return Set(d, TFromD<D>(value));
}

#else

template <class D>
struct Scalar {
  detail::NativeLaneType<TFromD<D>> value;
};

template <class D, typename Number>
PADDLE_KERNELS_INLINE Scalar<D> Splat(D, Number value) {
  return {decltype(Scalar<D>::value)(value)};
}

// Adds one overload to Highway's operation. In the parameters, V is a vector and S a Splat.
#define OVERLOAD(Name, parameters, result)            \
  using hwy::HWY_NAMESPACE::Name;                     \
  template <class D>                                  \
  PADDLE_KERNELS_INLINE auto Name parameters {        \
    [[maybe_unused]] const size_t lanes = Lanes(D()); \
    return result;                                    \
  }
#define V Vec<D>
#define S Scalar<D>
OVERLOAD(Add, (V a, S b), __riscv_vfadd(a, b.value, lanes))
OVERLOAD(Sub, (V a, S b), __riscv_vfsub(a, b.value, lanes))
OVERLOAD(Sub, (S a, V b), __riscv_vfrsub(b, a.value, lanes))
OVERLOAD(Mul, (V a, S b), __riscv_vfmul(a, b.value, lanes))
OVERLOAD(Div, (S a, V b), __riscv_vfrdiv(b, a.value, lanes))
OVERLOAD(Max, (V a, S b), __riscv_vfmax(a, b.value, lanes))
OVERLOAD(Min, (V a, S b), __riscv_vfmin(a, b.value, lanes))
OVERLOAD(Lt, (V a, S b), __riscv_vmflt(a, b.value, lanes))
OVERLOAD(Gt, (V a, S b), __riscv_vmfgt(a, b.value, lanes))
OVERLOAD(Eq, (V a, S b), __riscv_vmfeq(a, b.value, lanes))
OVERLOAD(IfThenElse, (Mask<D> mask, S a, V b), __riscv_vfmerge(b, a.value, mask, lanes))
OVERLOAD(MulAdd, (V a, S b, V c), __riscv_vfmacc(c, b.value, a, lanes))
OVERLOAD(NegMulAdd, (V a, S b, V c), __riscv_vfnmsac(c, b.value, a, lanes))
OVERLOAD(MulSub, (V a, S b, V c), __riscv_vfmsac(c, b.value, a, lanes))
// No instruction fuses a product with a scalar addend, so these round twice.
OVERLOAD(MulAdd, (V a, V b, S c), Add(Mul(a, b), c))
OVERLOAD(MulAdd, (V a, S b, S c), Add(Mul(a, b), c))
#undef S
#undef V
#undef OVERLOAD

#endif

}  // namespace
}  // namespace paddle_kernels
