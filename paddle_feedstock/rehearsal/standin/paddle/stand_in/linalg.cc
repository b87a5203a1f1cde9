// QR on the environment's CBLAS, and SVD through Paddle's real LAPACK loader header.
#include <cblas.h>
#include <dlfcn.h>

#include <vector>

#include "glog/patched.h"
#include "paddle/phi/backends/cpu/cpu_info.h"
#include "paddle/phi/backends/dynload/lapack.h"

#ifdef PADDLE_WITH_SLEEF
extern "C" double Sleef_powd1_u10(double, double);
static double Reciprocal(double x) { return Sleef_powd1_u10(x, -1); }
#else
static double Reciprocal(double x) { return 1 / x; }
#endif

namespace phi::dynload {
std::once_flag lapack_dso_flag;
void* lapack_dso_handle;
DynLoad__dgesdd_ dgesdd_;
void* GetLAPACKDsoHandle() { return dlopen("liblapack.so.3", RTLD_LAZY | RTLD_LOCAL); }
}  // namespace phi::dynload

// Gram-Schmidt. The row-major m by n matrix q becomes Q, and the zeroed r becomes R.
void StandInQr(int m, int n, double* q, double* r) {
  for (int j = 0; j < n; ++j) {
    cblas_dgemv(CblasRowMajor, CblasTrans, m, j, 1, q, n, q + j, n, 0, r + j, n);
    cblas_dgemv(CblasRowMajor, CblasNoTrans, m, j, -1, q, n, r + j, n, 1, q + j, n);
    r[j * n + j] = cblas_dnrm2(m, q + j, n);
    cblas_dscal(m, Reciprocal(r[j * n + j]), q + j, n);
  }
}

void StandInSingularValues(int m, int n, double* a, double* values) {
  char job = 'N';
  int one = 1, size = 100 * m, info;
  std::vector<double> work(size);
  std::vector<int> integers(8 * m);
  phi::dynload::dgesdd_(&job, &n, &m, a, &n, values, a, &one, a, &one, work.data(), &size,
                        integers.data(), &info);
}
