// The only file compiled for rv64gcv, for any VLEN. Every function here is
// local and both tables are constants: the linker could hand a shared inline
// function to baseline code, and an initializer would run on every CPU.
#include <riscv_vector.h>
#include <sleef.h>

#include "paddle/phi/kernels/funcs/rvv/dispatch.h"

namespace phi::funcs::rvv {
namespace {

#define INLINE [[gnu::always_inline]] inline

// The intrinsics that their arguments' types do not select.
template <typename T, int kLmul>
struct Lanes;
#define DEFINE_LANES(T, bits, lmul)                                                              \
  template <>                                                                                    \
  struct Lanes<T, lmul> {                                                                        \
    INLINE static size_t Count(size_t n) { return __riscv_vsetvl_e##bits##m##lmul(n); }          \
    INLINE static size_t Most() { return __riscv_vsetvlmax_e##bits##m##lmul(); }                 \
    INLINE static auto Load(const T* x, size_t vl) {                                             \
      return __riscv_vle##bits##_v_f##bits##m##lmul(x, vl);                                      \
    }                                                                                            \
    INLINE static auto LoadOver(vfloat##bits##m##lmul##_t tail, const T* x, size_t vl) {         \
      return __riscv_vle##bits##_tu(tail, x, vl);                                                \
    }                                                                                            \
    INLINE static auto Fill(T x, size_t vl) { return __riscv_vfmv_v_f_f##bits##m##lmul(x, vl); } \
    INLINE static void Store(T* out, vfloat##bits##m##lmul##_t v, size_t vl) {                   \
      __riscv_vse##bits(out, v, vl);                                                             \
    }                                                                                            \
  };
DEFINE_LANES(float, 32, 1)
DEFINE_LANES(float, 32, 2)
DEFINE_LANES(float, 32, 4)
DEFINE_LANES(float, 32, 8)
DEFINE_LANES(double, 64, 1)
DEFINE_LANES(double, 64, 2)
DEFINE_LANES(double, 64, 8)

// out[i] = f(inputs[i]...), a strip at a time.
template <int kLmul, typename T, typename F, typename... Inputs>
INLINE void Map(F f, T* out, int64_t n, const Inputs*... inputs) {
  using L = Lanes<T, kLmul>;
  for (size_t vl; n > 0; n -= vl, out += vl, ((inputs += vl), ...)) {
    vl = L::Count(n);
    L::Store(out, f(L::Load(inputs, vl)..., vl), vl);
  }
}

// The same for SLEEF, which computes whole registers. The last strip is padded
// with ones, since a stray huge value would send every lane down a slow path.
template <typename T, typename F>
INLINE void MapWhole(F f, T* out, int64_t n, const T* x) {
  using L = Lanes<T, 2>;
  const int64_t most = L::Most();
  for (; n >= most; n -= most, out += most, x += most) {
    L::Store(out, f(L::Load(x, most)), most);
  }
  if (n > 0) L::Store(out, f(L::LoadOver(L::Fill(1, most), x, n)), n);
}

// A SLEEF built by Clang overwrites the vector registers that GCC expects a callee
// to save. So no vector may live across a call: noipa keeps callers' vectors out,
// and the volatile keeps the exponent's from being hoisted.
template <auto kFunction, typename T>
[[gnu::noipa]] void Sleef(const T* x, T* out, int64_t n) {
  MapWhole(kFunction, out, n, x);
}

template <auto kFunction, typename T>
[[gnu::noipa]] void PowScalar(const T* x, volatile T exponent, T* out, int64_t n) {
  using L = Lanes<T, 2>;
  MapWhole([&](auto v) { return kFunction(v, L::Fill(exponent, L::Most())); }, out, n, x);
}

// vfmax and vfmin would drop a NaN.
template <typename V, typename T>
INLINE V AtLeast(V x, T low, size_t vl) {
  return __riscv_vfmerge(x, low, __riscv_vmflt(x, low, vl), vl);
}

template <typename V, typename T>
INLINE V AtMost(V x, T high, size_t vl) {
  return __riscv_vfmerge(x, high, __riscv_vmfgt(x, high, vl), vl);
}

// float32 exp is inlined rather than SLEEF's: sigmoid, tanh and softmax build on it.
using F32 = Lanes<float, 4>;

// Split x into k ln 2 + r, and return exp(r) - 1 by its Taylor series.
INLINE vfloat32m4_t ReducedExpm1(vfloat32m4_t x, vint32m4_t* k, size_t vl) {
  constexpr float kLog2e = 0x1.715476p0f, kLn2High = 0x1.62e4p-1f, kLn2Low = 0x1.7f7d1cp-20f;
  *k = __riscv_vfcvt_x(__riscv_vfmul(x, kLog2e, vl), vl);
  const auto whole = __riscv_vfcvt_f(*k, vl);
  const auto r = __riscv_vfnmsac(__riscv_vfnmsac(x, kLn2High, whole, vl), kLn2Low, whole, vl);
  auto series = __riscv_vfmacc(F32::Fill(1.f / 720, vl), 1.f / 5040, r, vl);
  series = __riscv_vfmacc(F32::Fill(1.f / 120, vl), series, r, vl);
  series = __riscv_vfmacc(F32::Fill(1.f / 24, vl), series, r, vl);
  series = __riscv_vfmacc(F32::Fill(1.f / 6, vl), series, r, vl);
  series = __riscv_vfmacc(F32::Fill(1.f / 2, vl), series, r, vl);
  return __riscv_vfmacc(r, series, __riscv_vfmul(r, r, vl), vl);
}

INLINE vfloat32m4_t PowerOfTwo(vint32m4_t k, size_t vl) {
  return __riscv_vreinterpret_f32m4(__riscv_vsll(__riscv_vadd(k, 127, vl), 23, vl));
}

INLINE vfloat32m4_t Exp(vfloat32m4_t x, size_t vl) {
  vint32m4_t k;
  const auto expm1 = ReducedExpm1(AtMost(AtLeast(x, -105.f, vl), 89.f, vl), &k, vl);
  // Two factors, because 2^k alone is out of range where the result is subnormal or huge.
  const auto half = __riscv_vsra(k, 1, vl);
  const auto first = PowerOfTwo(half, vl);
  const auto second = PowerOfTwo(__riscv_vsub(k, half, vl), vl);
  return __riscv_vfmul(__riscv_vfmacc(first, first, expm1, vl), second, vl);
}

void ExpFloat(const float* x, float* out, int64_t n) {
  Map<4>([](auto v, size_t vl) { return Exp(v, vl); }, out, n, x);
}

// With e = exp(2|x|) - 1, tanh |x| = e / (e + 2). It rounds to 1 from about 9.01.
INLINE vfloat32m4_t Tanh(vfloat32m4_t x, size_t vl) {
  vint32m4_t k;
  const auto magnitude = AtMost(__riscv_vfabs(x, vl), 10.f, vl);
  const auto expm1 = ReducedExpm1(__riscv_vfadd(magnitude, magnitude, vl), &k, vl);
  const auto scale = PowerOfTwo(k, vl);
  const auto e = __riscv_vfmacc(__riscv_vfsub(scale, 1.f, vl), scale, expm1, vl);
  return __riscv_vfsgnj(__riscv_vfdiv(e, __riscv_vfadd(e, 2.f, vl), vl), x, vl);
}

void TanhFloat(const float* x, float* out, int64_t n) {
  Map<4>([](auto v, size_t vl) { return Tanh(v, vl); }, out, n, x);
}

// Paddle's formula, 1 / (1 + exp(-x)), given the exponential.
template <typename V>
INLINE V SigmoidFromExp(V exp, size_t vl) {
  return __riscv_vfrdiv(__riscv_vfadd(exp, 1, vl), 1, vl);
}

void SigmoidFloat(const float* x, float* out, int64_t n) {
  const auto f = [](auto v, size_t vl) {
    return SigmoidFromExp(Exp(__riscv_vfneg(v, vl), vl), vl);
  };
  Map<4>(f, out, n, x);
}

void SigmoidDouble(const double* x, double* out, int64_t n) {
  Map<8>([](auto v, size_t vl) { return __riscv_vfneg(v, vl); }, out, n, x);
  Sleef<Sleef_expdx_u10rvvm2>(out, out, n);
  Map<8>([](auto v, size_t vl) { return SigmoidFromExp(v, vl); }, out, n, out);
}

// As in Paddle, NaN gives 0.
template <typename T>
void Relu(const T* x, T* out, int64_t n) {
  Map<8>([](auto v, size_t vl) { return __riscv_vfmax(v, T{0}, vl); }, out, n, x);
}

template <BinaryOp kOp, typename T>
void Arithmetic(const T* x, const T* y, T* out, int64_t n) {
  const auto f = [](auto a, auto b, size_t vl) {
    if constexpr (kOp == kAdd) return __riscv_vfadd(a, b, vl);
    if constexpr (kOp == kSubtract) return __riscv_vfsub(a, b, vl);
    if constexpr (kOp == kMultiply) return __riscv_vfmul(a, b, vl);
    if constexpr (kOp == kDivide) return __riscv_vfdiv(a, b, vl);
  };
  Map<8>(f, out, n, x, y);
}

template <typename T>
void Axpy(const T* x, T alpha, T* y, int64_t n) {
  Map<8>([=](auto a, auto b, size_t vl) { return __riscv_vfmacc(b, alpha, a, vl); }, y, n, x, y);
}

template <typename T>
void Scale(const T* x, T alpha, T* out, int64_t n) {
  Map<8>([=](auto v, size_t vl) { return __riscv_vfmul(v, alpha, vl); }, out, n, x);
}

template <typename T, typename Reduction>
INLINE T Reduce(Reduction reduce, T start, const T* x, int64_t n) {
  using L = Lanes<T, 8>;
  auto total = Lanes<T, 1>::Fill(start, 1);
  for (size_t vl; n > 0; n -= vl, x += vl) {
    vl = L::Count(n);
    total = reduce(L::Load(x, vl), total, vl);
  }
  return __riscv_vfmv_f(total);
}

// Lane by lane first, which keeps a long row's rounding errors small.
template <typename T>
INLINE T Sum(const T* x, int64_t n) {
  using L = Lanes<T, 8>;
  const size_t most = L::Count(n);
  auto sums = L::Fill(0, most);
  for (size_t vl; n > 0; n -= vl, x += vl) {
    vl = L::Count(n < static_cast<int64_t>(most) ? n : most);
    sums = __riscv_vfadd_tu(sums, sums, L::Load(x, vl), vl);
  }
  return __riscv_vfmv_f(__riscv_vfredusum(sums, Lanes<T, 1>::Fill(0, 1), most));
}

// Paddle clips the shifted logits at -64. A NaN reaches the whole row through the sum.
template <auto kExpKernel, typename T>
void SoftmaxRows(const T* x, T* out, int64_t rows, int64_t columns) {
  const auto maximum = [](auto v, auto total, size_t vl) { return __riscv_vfredmax(v, total, vl); };
  for (; rows > 0 && columns > 0; --rows, x += columns, out += columns) {
    const T top = Reduce(maximum, x[0], x, columns);
    Map<8>([=](auto v, size_t vl) { return AtLeast(__riscv_vfsub(v, top, vl), T{-64}, vl); }, out,
           columns, x);
    kExpKernel(out, out, columns);
    Scale(out, 1 / Sum(out, columns), out, columns);
  }
}

}  // namespace

// In the order of the enumerations. sin and cos are the SLEEF functions
// that Paddle calls on x86-64.
extern constexpr Kernels<float> float_kernels = {
    {ExpFloat, Sleef<Sleef_logfx_u10rvvm2>, SigmoidFloat, TanhFloat, Relu,
     Sleef<Sleef_sinfx_u35rvvm2>, Sleef<Sleef_cosfx_u35rvvm2>},
    {Arithmetic<kAdd>, Arithmetic<kSubtract>, Arithmetic<kMultiply>, Arithmetic<kDivide>},
    {Axpy, Scale, PowScalar<Sleef_powfx_u10rvvm2>},
    SoftmaxRows<ExpFloat>};

extern constexpr Kernels<double> double_kernels = {
    {Sleef<Sleef_expdx_u10rvvm2>, Sleef<Sleef_logdx_u10rvvm2>, SigmoidDouble,
     Sleef<Sleef_tanhdx_u10rvvm2>, Relu, Sleef<Sleef_sindx_u10rvvm2>, Sleef<Sleef_cosdx_u10rvvm2>},
    {Arithmetic<kAdd>, Arithmetic<kSubtract>, Arithmetic<kMultiply>, Arithmetic<kDivide>},
    {Axpy, Scale, PowScalar<Sleef_powdx_u10rvvm2>},
    SoftmaxRows<Sleef<Sleef_expdx_u10rvvm2, double>>};

}  // namespace phi::funcs::rvv
