// Stands in for BLAS, whose own rounding and faults are no part of the loops' accuracy.
#include "replay.h"

extern "C" void Sgemm(int, int transpose_a, int transpose_b, int m, int n, int k, float alpha,
                      const float* a, int lda, const float* b, int ldb, float beta, float* c,
                      int ldc) {
  for (int i = 0; i < m; ++i) {
    for (int j = 0; j < n; ++j) {
      double sum = 0;
      for (int l = 0; l < k; ++l) {
        const double left = a[transpose_a == replay::kTransposed ? l * lda + i : i * lda + l];
        sum += left * b[transpose_b == replay::kTransposed ? j * ldb + l : l * ldb + j];
      }
      c[i * ldc + j] = alpha * sum + (beta ? beta * c[i * ldc + j] : 0);
    }
  }
}
