// Instantiates the templates that the port's patches change, and those that call SLEEF.
// A syntax check of their headers would leave them uncompiled.
#include "paddle/phi/kernels/funcs/elementwise_functor.h"
#include "paddle/phi/kernels/funcs/search_compute.h"
#include "paddle/phi/kernels/impl/activation_impl.h"

namespace phi::probe {

template <typename T>
void Real(const CPUContext& context, const DenseTensor& x, T scalar, DenseTensor* out) {
  VectorizedSinImpl<T>(context, x, out);
  VectorizedCosImpl<T>(context, x, out);
  *out->data<T>() = funcs::ElementwisePowFunctor<T>()(*x.data<T>(), scalar);
#ifdef PADDLE_WITH_SLEEF
  *out->data<T>() = funcs::compute_pow_sleef(*x.data<T>(), scalar);
#endif
}

template void Real(const CPUContext&, const DenseTensor&, float, DenseTensor*);
template void Real(const CPUContext&, const DenseTensor&, double, DenseTensor*);

// Paddle's pyramid_hash and match_matrix_tensor call these, for float alone.
void Axpy(const float* x, float* y, size_t size, float alpha) {
  funcs::axpy(x, y, size, alpha);
  funcs::axpy_noadd(x, y, size, alpha);
}

}  // namespace phi::probe
