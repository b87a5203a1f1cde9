// Linear algebra through Paddle's CBlas<T> and its LAPACK loader.
//   linalg            prints each routine that is wrong
//   linalg sgemm|svd  runs that between the counter's markers
#include <dlfcn.h>

#include <complex>
#include <cstdio>
#include <random>
#include <set>

#include "marker.h"
#include "paddle/phi/backends/dynload/lapack.h"
#include "paddle/phi/kernels/funcs/blas/blas.h"

namespace phi::dynload {
std::once_flag lapack_dso_flag;
void* lapack_dso_handle;
void* GetLAPACKDsoHandle() { return dlopen("liblapack.so.3", RTLD_LAZY | RTLD_LOCAL); }
#define DEFINE(name) DynLoad__##name name
LAPACK_ROUTINE_EACH(DEFINE);
}  // namespace phi::dynload

using phi::funcs::CBlas;
using Wide = std::complex<double>;
std::set<std::string> wrong;

template <typename T>
Wide Widen(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return value;
  } else {
    return {value.real, value.imag};
  }
}

template <typename T>
std::vector<T> Random(int size) {
  static std::minstd_rand generator;
  const auto next = [] { return static_cast<int>(generator() % 2001 - 1000) / 1000.f; };
  std::vector<T> values(size);
  for (T& value : values) {
    if constexpr (std::is_floating_point_v<T>) {
      value = next();
    } else {
      value = T(next(), next());
    }
  }
  return values;
}

// Whether c, m by n, is op(a) times b.
template <typename T>
bool IsProduct(const T* c, const T* a, bool transposed, const T* b, int m, int n, int k) {
  constexpr bool kSingle = std::is_same_v<T, float> || std::is_same_v<T, phi::complex64>;
  for (int i = 0; i < m * n; ++i) {
    Wide sum = 0;
    for (int l = 0; l < k; ++l) {
      sum += Widen(a[transposed ? l * m + i / n : i / n * k + l]) * Widen(b[l * n + i % n]);
    }
    if (!(std::abs(sum - Widen(c[i])) < (kSingle ? 1e-4 : 1e-11))) return false;
  }
  return true;
}

template <typename T>
void CheckBlas(const std::string& kind) {
  const T one(1.), zero(0.), nan(std::nan(""));
  for (const auto& [m, n, k] : {std::array{1, 1, 1}, {3, 5, 2}, {17, 9, 33}, {37, 41, 19}}) {
    for (const auto op : {CblasNoTrans, CblasTrans}) {
      const bool transposed = op == CblasTrans;
      const auto a = Random<T>(m * k), b = Random<T>(k * n), right = Random<T>(m * n);
      // Paddle passes fresh memory when beta is 0.
      std::vector<T> c(m * n, nan), y(m, nan), solved = right, lower = Random<T>(m * m);
      const int rows = transposed ? k : m, columns = transposed ? m : k;
      CBlas<T>::GEMM(CblasRowMajor, op, CblasNoTrans, m, n, k, one, a.data(), columns, b.data(), n,
                     zero, c.data(), n);
      if (!IsProduct(c.data(), a.data(), transposed, b.data(), m, n, k))
        wrong.insert(kind + "gemm");
      CBlas<T>::GEMV(CblasRowMajor, op, rows, columns, one, a.data(), columns, b.data(), 1, zero,
                     y.data(), 1);
      if (!IsProduct(y.data(), a.data(), transposed, b.data(), m, 1, k))
        wrong.insert(kind + "gemv");
      for (int i = 0; i < m * m; ++i) {
        if (i % m >= i / m) lower[i] = i % m == i / m ? T(1. * m) : zero;
      }
      CBlas<T>::TRSM(CblasRowMajor, CblasLeft, CblasLower, op, CblasNonUnit, m, n, one,
                     lower.data(), m, solved.data(), n);
      if (!IsProduct(right.data(), lower.data(), transposed, solved.data(), m, n, m))
        wrong.insert(kind + "trsm");
    }
  }
}

// LAPACK is column-major, so row-major a equals vt * diag(s) * u as these arrays read.
struct Svd {
  std::vector<double> u, s, vt, work;
  std::vector<int> integers;
  int n;
  explicit Svd(int n) : u(n * n), s(n), vt(n * n), work(8 * n * n), integers(8 * n), n(n) {}
  void operator()(std::vector<double> a) {
    char job = 'S';
    int size = work.size(), info;
    phi::dynload::dgesdd_(&job, &n, &n, a.data(), &n, s.data(), u.data(), &n, vt.data(), &n,
                          work.data(), &size, integers.data(), &info);
  }
};

void CheckLapack() {
  void* library = phi::dynload::GetLAPACKDsoHandle();
#define FIND(name) \
  if (!dlsym(library, #name)) wrong.insert("missing " #name)
  LAPACK_ROUTINE_EACH(FIND);

  int n = 40, m = 50, one = 1, info;
  const auto a = Random<double>(n * n);
  Svd svd(n);
  svd(a);
  for (int i = 0; i < n * n; ++i) svd.u[i] *= svd.s[i / n];
  if (!IsProduct(a.data(), svd.vt.data(), false, svd.u.data(), n, n, n)) wrong.insert("svd");

  // dgels leaves the R of a QR in its matrix, and R'R is A'A.
  const auto tall = Random<double>(m * n);
  std::vector<double> factored = tall, b(m, 1), work(4096);
  char plain = 'N';
  int size = work.size();
  phi::dynload::dgels_(&plain, &m, &n, &one, factored.data(), &m, b.data(), &m, work.data(), &size,
                       &info);
  for (int i = 0; i < n * n; ++i) {
    double difference = 0;
    for (int l = 0, p = i / n, q = i % n; l < m; ++l) {
      difference += tall[p * m + l] * tall[q * m + l];
      if (l <= std::min(p, q)) difference -= factored[p * m + l] * factored[q * m + l];
    }
    if (!(std::abs(difference) < 1e-11)) wrong.insert("qr");
  }
}

int main(int argc, char** argv) {
  const std::string counted = argc > 1 ? argv[1] : "";
  if (counted == "sgemm") {
    constexpr int n = 256;
    auto a = Random<float>(n * n), c = a;
    Count("sgemm", [&] {
      CBlas<float>::GEMM(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1.f, a.data(), n,
                         a.data(), n, 0.f, c.data(), n);
    });
    return 0;
  }
  if (counted == "svd") {
    Svd svd(96);
    Count("svd", [&, matrix = Random<double>(96 * 96)] { svd(matrix); });
    return 0;
  }
  CheckBlas<float>("s");
  CheckBlas<double>("d");
  CheckBlas<phi::complex64>("c");
  CheckBlas<phi::complex128>("z");
  CheckLapack();
  for (const auto& name : wrong) std::printf("%s ", name.c_str());
}
