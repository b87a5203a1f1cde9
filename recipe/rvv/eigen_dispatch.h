// Activation functors take any Eigen expression. A vector kernel applies when
// input and output are plain arrays of one type and layout.
#pragma once

#include "paddle/phi/kernels/funcs/rvv/dispatch.h"
#include "unsupported/Eigen/CXX11/Tensor"

namespace phi::funcs::rvv {

template <typename X, typename Out>
inline constexpr bool kPlainArrays = false;

template <typename In, typename Out>
inline constexpr bool kPlainArrays<Eigen::TensorMap<In>, Eigen::TensorMap<Out>> =
    std::is_floating_point_v<typename Out::Scalar> &&
    std::is_same_v<std::remove_const_t<typename In::Scalar>, typename Out::Scalar> &&
    static_cast<int>(In::Layout) == static_cast<int>(Out::Layout);

template <typename Op, typename X, typename Out, typename... Operand>
inline bool RunOnMaps(Op op, const X& x, Out& out, Operand... operand) {
  if constexpr (kPlainArrays<X, Out>) {
    using T = typename Out::Scalar;
    return x.size() == out.size() &&
           Run<T>(op, x.data(), static_cast<T>(operand)..., out.data(), out.size());
  }
  return false;
}

}  // namespace phi::funcs::rvv
