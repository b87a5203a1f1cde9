// Paddle's CPU kernels, cut down to the calls that reach a patched header.
#pragma once

#include "paddle/phi/kernels/cpu/elementwise.h"
#include "paddle/phi/kernels/funcs/elementwise_functor.h"
#include "paddle/phi/kernels/funcs/search_compute.h"
#include "paddle/phi/kernels/funcs/softmax.h"
#include "paddle/phi/kernels/funcs/softmax_impl.h"
#include "paddle/phi/kernels/impl/activation_impl.h"

namespace phi::probe {

// Every kernel takes the same arguments. A scalar operand is y's first element.
#define PROBE_ARGUMENTS \
  const CPUContext &context, const DenseTensor &x, const DenseTensor &y, DenseTensor *out
#define PROBE(name)     \
  template <typename T> \
  void name(PROBE_ARGUMENTS)

// Paddle makes std::is_floating_point true for its 16-bit floats too.
template <typename T>
constexpr bool kIsReal = std::is_same_v<T, float> || std::is_same_v<T, double>;

template <template <typename> class Functor, typename T>
void Activate(PROBE_ARGUMENTS) {
  using Out = std::conditional_t<std::is_integral_v<T>, float, T>;
  ActivationImpl<T, Out, CPUContext>(context, x, out, Functor<T>());
}

PROBE(Exp) { Activate<funcs::ExpFunctor, T>(context, x, y, out); }
PROBE(Log) { Activate<funcs::LogFunctor, T>(context, x, y, out); }
PROBE(Sigmoid) { Activate<funcs::SigmoidFunctor, T>(context, x, y, out); }
PROBE(Tanh) { Activate<funcs::TanhFunctor, T>(context, x, y, out); }
PROBE(Relu) { Activate<funcs::ReluCPUFunctor, T>(context, x, y, out); }

PROBE(Sin) {
  if constexpr (kIsReal<T>) {
    VectorizedSinImpl<T>(context, x, out);
  } else {
    Activate<funcs::SinFunctor, T>(context, x, y, out);
  }
}

PROBE(Cos) {
  if constexpr (kIsReal<T>) {
    VectorizedCosImpl<T>(context, x, out);
  } else {
    Activate<funcs::CosFunctor, T>(context, x, y, out);
  }
}

PROBE(Pow) {
  funcs::PowFunctor<T> functor;
  functor.factor = static_cast<float>(*y.data<T>());
  functor(*context.eigen_device(), EigenVector<T>::Flatten(x), EigenVector<T>::Flatten(*out));
}

PROBE(Softmax) { funcs::SoftmaxFunctor<CPUContext, T>()(context, x.dims()[1], &x, out); }
PROBE(Add) { SameDimsAddFunctor<CPUContext, T>()(context, x, y, out); }
PROBE(Subtract) { SameDimsSubtractFunctor<CPUContext, T>()(context, x, y, out); }
PROBE(Multiply) { SameDimsMultiplyFunctor<CPUContext, T>()(context, x, y, out); }
PROBE(Divide) { SameDimsDivideFunctor<CPUContext, T>()(context, x, y, out); }
PROBE(Axpy) { funcs::axpy(x.data<T>(), out->data<T>(), x.numel(), *y.data<T>()); }
PROBE(Scale) { funcs::axpy_noadd(x.data<T>(), out->data<T>(), x.numel(), *y.data<T>()); }

PROBE(ElementwisePow) {
  for (int64_t i = 0, n = x.numel(); i < n; ++i) {
#ifdef PADDLE_WITH_SLEEF
    if constexpr (kIsReal<T>) {
      out->data<T>()[i] = funcs::compute_pow_sleef(x.data<T>()[i], y.data<T>()[i]);
      continue;
    }
#endif
    out->data<T>()[i] = funcs::ElementwisePowFunctor<T>()(x.data<T>()[i], y.data<T>()[i]);
  }
}

}  // namespace phi::probe
