// What every loop is built from: the vector widths, walks over arrays, and scratch memory.
//
// The files in this folder are compiled together, for one vector target and one type. They keep
// everything in an unnamed namespace and use no template of the standard library, so that the
// linker has no function of theirs to share with baseline code.
#pragma once

#include <hwy/highway.h>

#include <cstdlib>

#include "../loops.h"

#if !defined(HWY_COMPILE_ONLY_SCALAR)
static_assert(!(HWY_TARGET & (HWY_SCALAR | HWY_EMU128)), "The compiler's flags enable no vectors.");
#endif

#define PADDLE_KERNELS_INLINE [[gnu::always_inline]] inline

namespace paddle_kernels {
namespace {

using namespace hwy::HWY_NAMESPACE;

constexpr bool kIsRvv = HWY_TARGET == HWY_RVV;
constexpr bool kIsNeon = HWY_ARCH_ARM_A64;
// On plain rv64gc, a vector has one lane and lives in a floating-point register.
constexpr bool kIsScalar = HWY_TARGET == HWY_SCALAR;

// The type of the elements in the engine's loops, and the compiler's own name for it.
#ifdef FLOAT16
static_assert(HWY_HAVE_FLOAT16, "The compiler's flags enable no arithmetic in float16.");
using Real = hwy::float16_t;
using NativeReal = Real::Native;
#define BY_TYPE(for_float32, for_float16) for_float16
#else
using Real = float;
using NativeReal = float;
#define BY_TYPE(for_float32, for_float16) for_float32
#endif
constexpr bool kIsFloat16 = sizeof(Real) == 2;

using Product = ProductOf<Real>;
using Packing = PackingOf<Real>;
using Depthwise = DepthwiseOf<Real>;
using TileOutput = TileOutputOf<Real>;
using Spectrum = SpectrumOf<Real>;
using Operand = OperandOf<Real>;
using Block = BlockOf<Real>;
using Patch = PatchOf<Real>;

#if HWY_TARGET == HWY_SCALAR
// Highway spells these out portably, with branches, byte loads or two roundings. rv64gc has one
// instruction for each, which gives the same result as RVV's.
#define OVERLOAD_FOR(T, V, suffix)                                                          \
  PADDLE_KERNELS_INLINE V LoadU(DFromV<V>, const T* from) { return V(*from); }              \
  PADDLE_KERNELS_INLINE void StoreU(V v, DFromV<V>, T* to) { *to = v.raw; }                 \
  PADDLE_KERNELS_INLINE V Neg(V a) { return V(-a.raw); }                                    \
  PADDLE_KERNELS_INLINE V Abs(V a) { return V(__builtin_fabs##suffix(a.raw)); }             \
  PADDLE_KERNELS_INLINE V Min(V a, V b) { return V(__builtin_fmin##suffix(a.raw, b.raw)); } \
  PADDLE_KERNELS_INLINE V Max(V a, V b) { return V(__builtin_fmax##suffix(a.raw, b.raw)); } \
  PADDLE_KERNELS_INLINE V MulAdd(V a, V b, V c) {                                           \
    return V(__builtin_fma##suffix(a.raw, b.raw, c.raw));                                   \
  }                                                                                         \
  PADDLE_KERNELS_INLINE V NegMulAdd(V a, V b, V c) { return MulAdd(Neg(a), b, c); }         \
  PADDLE_KERNELS_INLINE V MulSub(V a, V b, V c) { return MulAdd(a, b, Neg(c)); }
OVERLOAD_FOR(float, Vec1<float>, f)
OVERLOAD_FOR(double, Vec1<double>, )
#undef OVERLOAD_FOR
#endif

// RVV joins 8, 4 or 2 of its 32 registers into one vector. A wider vector takes fewer instructions,
// but leaves room for fewer values. On other targets all three are one register.
template <typename T>
using Wide = ScalableTag<T, kIsRvv ? 3 : 0>;
template <typename T>
using Medium = ScalableTag<T, kIsRvv ? 2 : 0>;
template <typename T>
using Narrow = ScalableTag<T, kIsRvv ? 1 : 0>;

template <class D>
PADDLE_KERNELS_INLINE int64_t Width(D d) {
  return Lanes(d);
}

// out[i] = f(inputs[i]...).
template <class D, class F, typename... Inputs>
[[gnu::flatten]] PADDLE_KERNELS_INLINE void Map(D d, TFromD<D>* out, int64_t count, F f,
                                                const Inputs*... inputs) {
  const int64_t width = Width(d);
  for (; count >= width; count -= width, out += width, ((inputs += width), ...)) {
    StoreU(f(LoadU(d, inputs)...), d, out);
  }
  if (count > 0) StoreN(f(LoadN(d, inputs, count)...), d, out, count);
}

// Map for an f of a few instructions, beside which counting the loop would take a good share.
template <class D, class F, typename... Inputs>
[[gnu::flatten]] PADDLE_KERNELS_INLINE void QuickMap(D d, TFromD<D>* out, int64_t count, F f,
                                                     const Inputs*... inputs) {
  const int64_t width = Width(d), block = 4 * width;
  for (; !kIsRvv && count >= block; count -= block, out += block, ((inputs += block), ...)) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < block; i += width) StoreU(f(LoadU(d, inputs + i)...), d, out + i);
  }
  Map(d, out, count, f, inputs...);
}

// Combines f(x[i]) lane by lane, starting from `start`. `padding` stands in beyond the end of x.
template <class D, class F>
[[gnu::flatten]] PADDLE_KERNELS_INLINE Vec<D> Fold(D d, const TFromD<D>* x, int64_t count,
                                                   TFromD<D> start, TFromD<D> padding, F f) {
  const int64_t width = Width(d);
  auto total = Set(d, start);
  for (; count >= width; count -= width, x += width) total = f(total, LoadU(d, x));
  return count > 0 ? f(total, LoadNOr(Set(d, padding), d, x, count)) : total;
}

// RVV may add a vector's lanes one after another, which piles up rounding errors. So a vector of
// several registers is first folded in half, until one is left.
template <class D>
PADDLE_KERNELS_INLINE TFromD<D> AddLanes(D d, Vec<D> v) {
  if constexpr (D().Pow2() > 0) {
    const Half<D> half;
    return AddLanes(half, Add(LowerHalf(half, v), UpperHalf(half, v)));
  } else {
    return ReduceSum(d, v);
  }
}

// The sum of f(x[i]), where f(padding) is 0. A long array is summed in pieces, which keeps its
// rounding errors small however few the lanes are.
template <typename T, class F>
PADDLE_KERNELS_INLINE T SumOf(const T* x, int64_t count, T padding, F f) {
  const Wide<T> d;
  const int64_t piece = 32 * Width(d);
  const auto add = [&](auto total, auto v) { return Add(total, f(v)); };
  if (count <= piece) return AddLanes(d, Fold(d, x, count, 0, padding, add));
  double sum = 0;
  for (; count > 0; count -= piece, x += piece) {
    sum += AddLanes(d, Fold(d, x, HWY_MIN(count, piece), 0, padding, add));
  }
  return sum;
}

template <typename T>
PADDLE_KERNELS_INLINE T Sum(const T* x, int64_t count) {
  return SumOf(x, count, T{0}, [](auto v) { return v; });
}

// Targets differ on the maximum of a NaN, so x must hold none.
template <typename T>
PADDLE_KERNELS_INLINE T Largest(const T* x, int64_t count) {
  const Wide<T> d;
  return ReduceMax(d, Fold(d, x, count, x[0], x[0], [](auto a, auto b) { return Max(a, b); }));
}

template <typename T>
bool HasNaN(const T* x, int64_t count) {
  const Wide<T> d;
  const int64_t width = Width(d);
  auto found = MaskFalse(d);
  for (; count >= width; count -= width, x += width) found = Or(found, IsNaN(LoadU(d, x)));
  return !AllFalse(d, Or(found, IsNaN(LoadN(d, x, count))));
}

template <typename T>
void Fill(T* out, int64_t count, float value) {
  const Wide<T> d;
  QuickMap(d, out, count, [&] { return Set(d, T(value)); });
}

constexpr int64_t kCacheLine = 64;

// Memory for the length of one call. It converts to null if there is none to be had.
template <typename T>
class Scratch {
 public:
  explicit Scratch(int64_t count) {
    if (posix_memalign(&data_, kCacheLine, count * sizeof(T)) != 0) data_ = nullptr;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::free(data_); }
  operator T*() const { return static_cast<T*>(data_); }

 private:
  void* data_;
};

}  // namespace
}  // namespace paddle_kernels
