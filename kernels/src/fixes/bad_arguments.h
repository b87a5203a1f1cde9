// Arguments with which Paddle's kernels end the process, hang, or reach outside their tensors.
#pragma once

#include "correction.h"
#include "paddle/phi/kernels/eig_kernel.h"
#include "paddle/phi/kernels/eigh_kernel.h"
#include "paddle/phi/kernels/eigvals_kernel.h"
#include "paddle/phi/kernels/eigvalsh_kernel.h"
#include "paddle/phi/kernels/index_elementwise_get_kernel.h"
#include "paddle/phi/kernels/index_elementwise_put_kernel.h"
#include "paddle/phi/kernels/index_put_kernel.h"
#include "paddle/phi/kernels/lstsq_kernel.h"
#include "paddle/phi/kernels/matrix_rank_kernel.h"
#include "paddle/phi/kernels/matrix_rank_tol_kernel.h"
#include "paddle/phi/kernels/svd_kernel.h"
#include "paddle/phi/kernels/svdvals_kernel.h"

namespace phi {
// Paddle installs no header for this one.
template <typename T, typename Context>
void IndexElementwisePutWithTensorKernel(
    const Context&, const DenseTensor& x, const std::vector<const DenseTensor*>& index,
    const DenseTensor& value, const std::vector<int64_t>& input_dims,
    const std::vector<int64_t>& input_strides, const std::vector<int64_t>& index_dims,
    const std::vector<int64_t>& index_strides, int64_t slice_offset, DenseTensor* out);
}  // namespace phi

namespace paddle_kernels::fixes {

// LAPACK reads only the lower ("L") or upper ("U") triangle of a Hermitian matrix.
inline void RequireFinite(const DenseTensor& x, const std::string& triangle = "") {
  if (x.numel() == 0 || x.dims().size() < 2) return;
  WithRealType(x, [&](auto zero) {
    using T = decltype(zero);
    const T* values = static_cast<const T*>(x.data());
    const int64_t count = CountOf<T>(x), parts = count / x.numel(),
                  size = x.dims()[x.dims().size() - 1];
    if (!Any(values, count, [](T value) { return !std::isfinite(value); })) return;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t row = i / parts / size % size, column = i / parts % size;
      const bool is_read = triangle == "L" ? column <= row : triangle != "U" || column >= row;
      if (is_read && !std::isfinite(values[i])) {
        PADDLE_THROW(
            common::errors::InvalidArgument("The matrix must not contain NaN or infinity."));
      }
    }
  });
}

inline void RefuseNonFiniteMatrices() {
  const auto general = [](auto original, auto& context, auto& x, auto&... rest) {
    RequireFinite(x);
    original(context, x, rest...);
  };
  const auto hermitian = [](auto original, auto& context, auto& x, auto& triangle, auto&... rest) {
    RequireFinite(x, triangle);
    original(context, x, triangle, rest...);
  };
  const auto rank = [](auto original, auto& context, auto& x, auto& a, auto& b, bool is_hermitian,
                       auto* out) {
    RequireFinite(x, is_hermitian ? "L" : "");
    original(context, x, a, b, is_hermitian, out);
  };
  CORRECT_ALL("svd", SvdKernel, general);
  CORRECT_ALL("svdvals", SvdvalsKernel, general);
  CORRECT_ALL("eig", EigKernel, general);
  CORRECT_ALL("eigvals", EigvalsKernel, general);
  CORRECT_ALL("lstsq", LstsqKernel, general);
  CORRECT_ALL("eigh", EighKernel, hermitian);
  CORRECT_ALL("eigvalsh", EigvalshKernel, hermitian);
  CORRECT_ALL("matrix_rank", MatrixRankKernel, rank);
  CORRECT_ALL("matrix_rank_tol", MatrixRankTolKernel, rank);
  CORRECT_ALL("matrix_rank_atol_rtol", MatrixRankAtolRtolKernel, rank);
}

template <class T>
void RequireInRange(const T* values, int64_t count, int64_t size) {
  const auto is_outside = [size](T at) { return (at < -size) | (at >= size); };
  if (!Any(values, count, is_outside)) return;
  PADDLE_THROW(common::errors::OutOfRange("The index %d is out of range for an axis of length %d.",
                                          *std::find_if(values, values + count, is_outside), size));
}

// `sizes` starts with the lengths of the axes that the indices select from. A -1 may end them.
inline void RequireInRange(const std::vector<const DenseTensor*>& indices,
                           const std::vector<int64_t>& sizes) {
  size_t axis = 0;
  for (const DenseTensor* index : indices) {
    if (axis >= sizes.size() || sizes[axis] < 0 || index->numel() == 0) return;
    if (index->dtype() == DataType::INT64) {
      RequireInRange(index->data<int64_t>(), index->numel(), sizes[axis]);
    } else if (index->dtype() == DataType::INT32) {
      RequireInRange(index->data<int32_t>(), index->numel(), sizes[axis]);
    }
    axis += index->dtype() == DataType::BOOL ? index->dims().size() : 1;
  }
}

inline void RefuseIndicesOutOfRange() {
  const auto reading = [](auto original, auto& context, auto& x, auto& indices, auto& dims,
                          auto& strides, auto& sizes, auto&... rest) {
    RequireInRange(indices, sizes);
    original(context, x, indices, dims, strides, sizes, rest...);
  };
  const auto writing = [](auto original, auto& context, auto& x, auto& indices, auto& value,
                          auto& dims, auto& strides, auto& sizes, auto&... rest) {
    RequireInRange(indices, sizes);
    original(context, x, indices, value, dims, strides, sizes, rest...);
  };
  CORRECT_ALL("index_put", IndexPutKernel,
              [](auto original, auto& context, auto& x, auto& indices, auto&... rest) {
                RequireInRange(indices, common::vectorize(x.dims()));
                original(context, x, indices, rest...);
              });
  CORRECT_ALL("index_elementwise_get", IndexElementwiseGetKernel, reading);
  CORRECT_ALL("index_elementwise_put", IndexElementwisePutKernel, writing);
  CORRECT_ALL("index_elementwise_put_with_tensor", IndexElementwisePutWithTensorKernel, writing);
}

}  // namespace paddle_kernels::fixes
