// Which tensors the loops may read and write.
#pragma once

#include "wrapper.h"

namespace paddle_kernels {

// Paddle's own is_contiguous throws on a view when FLAGS_use_stride_kernel is off.
inline bool IsDense(const phi::DenseTensorMeta& meta) {
  if (meta.strides.size() != meta.dims.size()) return false;
  for (int64_t axis = meta.dims.size() - 1, step = 1; axis >= 0; step *= meta.dims[axis--]) {
    if (meta.strides[axis] != step) return false;
  }
  return true;
}

// Not empty, not a strided view, and not in one of oneDNN's blocked layouts.
template <typename T>
bool HasPlainShape(const DenseTensor& tensor) {
  return tensor.dtype() == phi::CppTypeToDataType<T>::Type() && tensor.numel() > 0 &&
         tensor.layout() != phi::DataLayout::ONEDNN && IsDense(tensor.meta());
}

// The elements of a plain tensor, or else null.
template <typename T = float>
const T* Input(const DenseTensor& tensor) {
  const bool plain = tensor.has_allocation() && HasPlainShape<T>(tensor) &&
                     tensor.place().GetType() == phi::AllocationType::CPU;
  return plain ? tensor.data<T>() : nullptr;
}

// The same, for a loop that is not element-wise.
inline const float* Image(const DenseTensor& tensor) {
  return tensor.dims().size() == 4 && tensor.numel() < kCountLimit ? Input(tensor) : nullptr;
}

// The same, for a row of exactly `count` parameters.
inline const float* Parameters(const DenseTensor& tensor, int64_t count) {
  return tensor.dims().size() == 1 && tensor.numel() == count ? Input(tensor) : nullptr;
}

// Allocates an output, whose shape Paddle has inferred already. Null unless it is plain and has
// `count` elements. The original kernel may still run afterwards, and reuses the memory.
template <typename T = float>
T* Output(const CPUContext& context, DenseTensor* out, int64_t count) {
  return out && HasPlainShape<T>(*out) && out->numel() == count ? context.Alloc<T>(out) : nullptr;
}

template <typename T>
bool Overlap(const T* a, int64_t a_count, const T* b, int64_t b_count) {
  return std::less<>()(a, b + b_count) && std::less<>()(b, a + a_count);
}

// An element-wise loop may write over its input, but not over a shifted or repeated part of it.
template <typename T>
bool SameOrApart(const T* in, int64_t in_count, const T* out, int64_t out_count) {
  return (in == out && in_count == out_count) || !Overlap(in, in_count, out, out_count);
}

// The input and output of a loop that keeps the shape. It is false unless the loop may use both.
template <typename T = float>
struct InAndOut {
  InAndOut(const CPUContext& context, const DenseTensor& x, DenseTensor* result)
      : count(x.numel()), in(Input<T>(x)), out(in ? Output<T>(context, result, count) : nullptr) {}
  explicit operator bool() const { return out && SameOrApart<T>(in, count, out, count); }

  const int64_t count;
  const T* const in;
  T* const out;
};

}  // namespace paddle_kernels
