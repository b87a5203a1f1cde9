// Element-wise operators as Paddle's own headers compute them. This is what a CPU without vectors
// runs.
#pragma once

#include "paddle/phi/kernels/cpu/elementwise.h"
#include "paddle/phi/kernels/funcs/elementwise_functor.h"
#include "paddle/phi/kernels/funcs/softmax.h"
#include "paddle/phi/kernels/funcs/softmax_impl.h"
#include "paddle/phi/kernels/impl/activation_impl.h"
#include "replay.h"
#include "runtime.h"

namespace phi {

inline const CPUContext context;

// The work of `kernel(x, y, out)`. An operator of one input gets it as y too.
template <typename Kernel>
replay::Work OnTensors(const replay::Operator& op, Kernel kernel) {
  const auto x = std::make_shared<View>(op.in[0].data, op.in[0].shape);
  const auto y = std::make_shared<View>(op.in.back().data, op.in.back().shape);
  const auto out = std::make_shared<View>(op.out.data, op.out.shape);
  return replay::Always([=] { kernel(*x, *y, out.get()); });
}

template <typename T, typename Functor>
replay::Work Activation(const replay::Operator& op, Functor functor) {
  return OnTensors(op, [=](auto& x, auto&, auto* out) {
    ActivationImpl<T, T, CPUContext>(context, x, out, functor);
  });
}

template <typename Functor>
replay::Work SameShape(const replay::Operator& op, Functor) {
  return OnTensors(op, [](auto& x, auto& y, auto* out) { Functor()(context, x, y, out); });
}

template <typename T>
T Power(T x, T y) {
#ifdef PADDLE_WITH_SLEEF
  return funcs::compute_pow_sleef(x, y);
#else
  return funcs::ElementwisePowFunctor<T>()(x, y);
#endif
}

template <typename T>
replay::Work PrepareFunctor(const replay::Operator& op) {
  const std::string& name = op.name;
  if (name == "exp") return Activation<T>(op, funcs::ExpFunctor<T>());
  if (name == "log") return Activation<T>(op, funcs::LogFunctor<T>());
  if (name == "sigmoid") return Activation<T>(op, funcs::SigmoidFunctor<T>());
  if (name == "tanh") return Activation<T>(op, funcs::TanhFunctor<T>());
  if (name == "relu") return Activation<T>(op, funcs::ReluCPUFunctor<T>());
  if (name == "add") return SameShape(op, SameDimsAddFunctor<CPUContext, T>());
  if (name == "subtract") return SameShape(op, SameDimsSubtractFunctor<CPUContext, T>());
  if (name == "multiply") return SameShape(op, SameDimsMultiplyFunctor<CPUContext, T>());
  if (name == "divide") return SameShape(op, SameDimsDivideFunctor<CPUContext, T>());
  if (name == "sin") {
    return OnTensors(op, [](auto& x, auto&, auto* out) { VectorizedSinImpl<T>(context, x, out); });
  }
  if (name == "cos") {
    return OnTensors(op, [](auto& x, auto&, auto* out) { VectorizedCosImpl<T>(context, x, out); });
  }
  if (name == "pow" || name == "cube") {
    funcs::PowFunctor<T> functor;
    functor.factor = op.attributes[0];
    return Activation<T>(op, functor);
  }
  if (name == "softmax") {
    const int64_t columns = op.out.size(-1);
    replay::Operator matrix = op;
    matrix.in[0].shape = matrix.out.shape = {op.out.count() / columns, columns};
    return OnTensors(matrix, [=](auto& x, auto&, auto* out) {
      funcs::SoftmaxFunctor<CPUContext, T>()(context, columns, &x, out);
    });
  }
  // Paddle keeps the last two loops in .cc files, so these stand in for them.
  const T *x = op.in[0].as<T>(), *y = op.in.back().as<T>(), *end = x + op.out.count();
  T* out = op.out.as<T>();
  if (name == "tensor_pow")
    return replay::Always([=] { std::transform(x, end, y, out, Power<T>); });
  if (name != "scale") return nullptr;
  const T a = op.attributes[0], b = op.attributes[1];
  return replay::Always(
      [=] { std::transform(x, end, out, [=](T value) { return a * value + b; }); });
}

inline replay::Work PrepareFunctorOfAnyType(const replay::Operator& op) {
  const bool is_double = op.out.element_bytes == sizeof(double);
  return is_double ? PrepareFunctor<double>(op) : PrepareFunctor<float>(op);
}

}  // namespace phi
