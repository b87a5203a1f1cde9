#include "eager.h"

#include <atomic>

#include "nodes/matmul.h"

namespace paddle_kernels::engine {
namespace {

std::atomic<int> gemm_threads{1};

Tensor Matrices(Plan& plan, const float* data, const Shape& shape, bool transpose) {
  Order order = RowMajor(shape.rank());
  if (transpose) order = WithInnermost(order, shape.rank() - 2);
  return Transposed(plan.Constant(data, shape), order);
}

void RunOnce(Plan& plan, float* out) {
  plan.PlaceBuffers();
  void* const output = out;
  plan.Execute(nullptr, &output);
}

// The element in row i and column j is data[i * down + j * across].
struct Matrix {
  const float* data;
  int64_t rows, columns, down, across;

  Matrix Turned() const { return {data, columns, rows, across, down}; }
  float At(int64_t row, int64_t column) const { return data[row * down + column * across]; }
  Tensor In(Plan& plan) const {
    Tensor tensor = plan.Constant(data, {rows, columns});
    tensor.strides = {down, across};
    return tensor;
  }
};

bool MultiplyInTiles(const Matrix& x, const Matrix& y, float* out, int64_t pitch) try {
  Plan plan(gemm_threads);
  const Matmul node(kNoEpilogue);
  const Matrix target{out, x.rows, y.columns, pitch, 1};
  // The vectors run along the result's rows, so a narrow result is computed on its side.
  if (y.columns < 4 && x.rows > y.columns) {
    const Tensor turned = node.PlanOutput(plan, {y.Turned().In(plan), x.Turned().In(plan)});
    Copy(plan, turned, target.Turned().In(plan));
  } else {
    const Tensor result = node.PlanOutput(plan, {x.In(plan), y.In(plan)});
    if (pitch != y.columns || !plan.TryOutput(result)) Copy(plan, result, target.In(plan));
  }
  RunOnce(plan, out);
  return true;
} catch (const std::exception&) {
  return false;
}

void Sgemm(int /*order*/, int transpose_a, int transpose_b, int m, int n, int k, float /*alpha*/,
           const float* a, int lda, const float* b, int ldb, float /*beta*/, float* c, int ldc) {
  constexpr int kAsIs = 111;  // CBLAS's number
  const Matrix x = transpose_a == kAsIs ? Matrix{a, m, k, lda, 1} : Matrix{a, m, k, 1, lda};
  const Matrix y = transpose_b == kAsIs ? Matrix{b, k, n, ldb, 1} : Matrix{b, k, n, 1, ldb};
  if (1.0 * m * n * k >= kLeastPlannedWork / 4 && MultiplyInTiles(x, y, c, ldc)) return;
  // This needs no memory, so it cannot fail.
  for (int64_t row = 0; row < m; ++row) {
    for (int64_t column = 0; column < n; ++column) {
      float sum = 0;
      for (int64_t i = 0; i < k; ++i) sum += x.At(row, i) * y.At(i, column);
      c[row * ldc + column] = sum;
    }
  }
}

}  // namespace

bool MultiplyMatrices(const float* x, const Shape& x_shape, bool transpose_x, const float* y,
                      const Shape& y_shape, bool transpose_y, float* out, int threads) try {
  Plan plan(std::clamp(threads, 1, kMostThreads));
  const Matmul node(kNoEpilogue);
  AddOutput(plan, node.PlanOutput(plan, {Matrices(plan, x, x_shape, transpose_x),
                                         Matrices(plan, y, y_shape, transpose_y)}));
  RunOnce(plan, out);
  return true;
} catch (const std::exception&) {
  return false;
}

Gemm GemmOn(int threads) {
  gemm_threads = std::clamp(threads, 1, kMostThreads);
  return Sgemm;
}

}  // namespace paddle_kernels::engine
