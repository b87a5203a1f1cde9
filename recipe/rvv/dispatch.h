// What Paddle's patched headers call. Each function returns false, having done
// nothing, unless a vector kernel applies; the caller then runs its own code.
// Only Paddle's own riscv64 build defines PADDLE_WITH_RVV, so custom ops need
// no symbol from here.
#pragma once

#include <cstdint>
#include <type_traits>

namespace phi::funcs::rvv {

enum UnaryOp { kExp, kLog, kSigmoid, kTanh, kRelu, kSin, kCos, kUnaryOps };
enum BinaryOp { kAdd, kSubtract, kMultiply, kDivide, kBinaryOps };
// out += scalar * x, out = scalar * x, and out = pow(x, scalar).
enum ScalarOp { kAxpy, kScale, kPowScalar, kScalarOps };

// An output may be one of the inputs, but may not overlap one otherwise.
template <typename T>
struct Kernels {
  void (*unary[kUnaryOps])(const T* x, T* out, int64_t n);
  void (*binary[kBinaryOps])(const T* x, const T* y, T* out, int64_t n);
  void (*scalar[kScalarOps])(const T* x, T scalar, T* out, int64_t n);
  void (*softmax)(const T* x, T* out, int64_t rows, int64_t columns);
};

// Null on a CPU without vectors.
extern const Kernels<float>* const active_float_kernels;
extern const Kernels<double>* const active_double_kernels;

template <typename T>
inline const Kernels<T>* Active() {
#ifdef PADDLE_WITH_RVV
  if constexpr (std::is_same_v<T, float>) return active_float_kernels;
  if constexpr (std::is_same_v<T, double>) return active_double_kernels;
#endif
  return nullptr;
}

template <typename T>
inline bool Run(UnaryOp op, const T* x, T* out, int64_t n) {
  const auto* kernels = Active<T>();
  if (kernels) kernels->unary[op](x, out, n);
  return kernels;
}

template <typename T>
inline bool Run(BinaryOp op, const T* x, const T* y, T* out, int64_t n) {
  const auto* kernels = Active<T>();
  if (kernels) kernels->binary[op](x, y, out, n);
  return kernels;
}

template <typename T>
inline bool Run(ScalarOp op, const T* x, T scalar, T* out, int64_t n) {
  const auto* kernels = Active<T>();
  if (kernels) kernels->scalar[op](x, scalar, out, n);
  return kernels;
}

template <typename T>
inline bool Softmax(const T* x, T* out, int64_t rows, int64_t columns) {
  const auto* kernels = Active<T>();
  if (kernels) kernels->softmax(x, out, rows, columns);
  return kernels;
}

}  // namespace phi::funcs::rvv
