// Paddle multiplies integer matrices in float32, and misreads those whose batch axes broadcast.
#pragma once

#include "correction.h"
#include "paddle/phi/kernels/matmul_kernel.h"

namespace paddle_kernels::fixes {

// An operand as a batch of matrices whose `inner` axis is the one that is summed over.
struct Operand {
  Operand(const DenseTensor& x, bool inner_is_last) : batch(common::vectorize(x.dims())) {
    if (batch.size() == 1) batch.insert(inner_is_last ? batch.begin() : batch.end(), 1);
    const int64_t rows = batch.end()[-2], columns = batch.back();
    batch.resize(batch.size() - 2);
    inner = inner_is_last ? columns : rows;
    outer = inner_is_last ? rows : columns;
    inner_step = inner_is_last ? 1 : columns;
    outer_step = inner_is_last ? columns : 1;
  }

  // Where the matrix starts that belongs to this index into the result's batch.
  int64_t Start(int64_t index, const std::vector<int64_t>& whole) const {
    int64_t start = 0, step = inner * outer;
    for (int axis = whole.size() - 1; axis >= 0; index /= whole[axis], step *= batch[axis--]) {
      start += index % whole[axis] % batch[axis] * step;
    }
    return start;
  }

  std::vector<int64_t> batch;
  int64_t inner, outer, inner_step, outer_step;
};

// A power of two that no magnitude in x exceeds.
template <class T>
SCAN double Bound(const DenseTensor& x) {
  const auto* values = static_cast<const std::make_unsigned_t<T>*>(x.data());
  const int64_t count = x.numel();
  std::make_unsigned_t<T> bits = 1;
  // The highest bit of each term is the lowest of those that only repeat the sign.
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) bits |= values[i] ^ (values[i] << 1);
  return std::ldexp(1, 63 - __builtin_clzll(bits));
}

// Returns false if Paddle's own kernel gives the right result, or the right error.
template <class T>
bool MultiplyIntegers(const CPUContext& context, const DenseTensor& x, const DenseTensor& y,
                      bool transpose_x, bool transpose_y, DenseTensor* out) {
  const int x_rank = x.dims().size(), y_rank = y.dims().size();
  if (y.dtype() != x.dtype() || !x_rank || !y_rank || !x.numel() || !y.numel()) return false;
  Operand left(x, !transpose_x || x_rank == 1), right(y, transpose_y && y_rank > 1);
  const bool broadcasts = x_rank > 2 && y_rank > 2 && left.batch != right.batch;
  const bool is_exact = Bound<T>(x) * Bound<T>(y) * left.inner <= 1 << 24;
  if (left.inner != right.inner || (is_exact && !broadcasts)) return false;

  std::vector<int64_t> batch(std::max(left.batch.size(), right.batch.size()), 1);
  for (Operand* operand : {&left, &right}) {
    operand->batch.insert(operand->batch.begin(), batch.size() - operand->batch.size(), 1);
  }
  for (size_t i = 0; i < batch.size(); ++i) {
    batch[i] = std::max(left.batch[i], right.batch[i]);
    if (left.batch[i] != right.batch[i] && std::min(left.batch[i], right.batch[i]) != 1)
      return false;
  }

  // The shape that Paddle has inferred is wrong if the batch axes broadcast.
  std::vector<int64_t> shape = batch;
  if (x_rank > 1) shape.push_back(left.outer);
  if (y_rank > 1) shape.push_back(right.outer);
  out->Resize(common::make_ddim(shape));

  // Unsigned numbers wrap around on overflow, as numpy's products do.
  using Unsigned = std::make_unsigned_t<T>;
  auto* row = reinterpret_cast<Unsigned*>(context.Alloc<T>(out));
  std::fill_n(row, out->numel(), 0);
  const int64_t columns = right.outer, column_step = right.outer_step;
  for (int64_t index = 0; index < out->numel() / (left.outer * columns); ++index) {
    const T* a = x.data<T>() + left.Start(index, batch);
    const T* b = y.data<T>() + right.Start(index, batch);
    for (int64_t i = 0; i < left.outer; ++i, row += columns) {
      for (int64_t k = 0; k < left.inner; ++k) {
        const Unsigned factor = a[i * left.outer_step + k * left.inner_step];
        const T* other = b + k * right.inner_step;
        for (int64_t j = 0; j < columns; ++j) row[j] += factor * other[j * column_step];
      }
    }
  }
  return true;
}

// Paddle chooses this kernel by the type of y, so x may have another.
template <class T>
void CorrectProductsOf() {
  Correct<&phi::MatmulKernel<T, CPUContext>>("matmul", {phi::CppTypeToDataType<T>::Type()},
                                             [](auto original, auto& context, auto&... arguments) {
                                               if (!MultiplyIntegers<T>(context, arguments...))
                                                 original(context, arguments...);
                                             });
}

inline void CorrectIntegerProducts() {
  CorrectProductsOf<int32_t>();
  CorrectProductsOf<int64_t>();
}

}  // namespace paddle_kernels::fixes
