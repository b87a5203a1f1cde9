// Elementary functions on vectors of float or double, right over the whole range of each type.
//
// SLEEF is not packaged with vector functions for all three targets, and Highway's own functions
// leave out large arguments, infinities and NaN. The error terms here rely on -ffp-contract=off.
#pragma once

#include "splat.h"

namespace paddle_kernels {
namespace {

template <class D>
constexpr bool kIsFloat = sizeof(TFromD<D>) == 4;

// A constant that differs between the two types.
template <class D>
PADDLE_KERNELS_INLINE auto Constant(D d, float for_float, double for_double) {
  return Splat(d, kIsFloat<D> ? for_float : for_double);
}

constexpr double InverseFactorial(int n) { return n < 2 ? 1 : InverseFactorial(n - 1) / n; }
constexpr double Alternating(int n) { return n % 2 ? -1 : 1; }
constexpr double ExpTerm(int n) { return InverseFactorial(n + 2); }
constexpr double SinTerm(int n) { return -Alternating(n) * InverseFactorial(2 * n + 3); }
constexpr double CosTerm(int n) { return -Alternating(n) * InverseFactorial(2 * n + 2); }
constexpr double LogTerm(int n) { return 2.0 / (2 * n + 3); }

template <double (*kTerm)(int), int kCount, int kFirst, class D>
PADDLE_KERNELS_INLINE auto EveryOtherTerm(D d, Vec<D> square) {
  constexpr TFromD<D> kCoefficient = kTerm(kFirst);
  if constexpr (kFirst + 2 >= kCount) {
    return Splat(d, kCoefficient);
  } else {
    return MulAdd(square, EveryOtherTerm<kTerm, kCount, kFirst + 2>(d, square),
                  Splat(d, kCoefficient));
  }
}

// The sum of kTerm(n) * x^n, for n below kCount. The CPU can sum the odd and even terms at once.
template <double (*kTerm)(int), int kCount, class D>
PADDLE_KERNELS_INLINE Vec<D> Series(D d, Vec<D> x) {
  const auto square = Mul(x, x);
  return MulAdd(EveryOtherTerm<kTerm, kCount, 1>(d, square), x,
                EveryOtherTerm<kTerm, kCount, 0>(d, square));
}

// These keep a NaN. Max and Min do so only on x86, and only in their second operand.
template <class D>
PADDLE_KERNELS_INLINE Vec<D> AtLeast(D d, Vec<D> x, TFromD<D> low) {
  if constexpr (HWY_ARCH_X86) return Max(Set(d, low), x);
  return IfThenElse(Lt(x, Splat(d, low)), Splat(d, low), x);
}

template <class D>
PADDLE_KERNELS_INLINE Vec<D> AtMost(D d, Vec<D> x, TFromD<D> high) {
  if constexpr (HWY_ARCH_X86) return Min(Set(d, high), x);
  return IfThenElse(Gt(x, Splat(d, high)), Splat(d, high), x);
}

// Adding this rounds a small number to an integer k. The sum's lowest bits then hold k plus the
// exponent's bias, which is 1 less than a multiple of 4.
template <class D>
PADDLE_KERNELS_INLINE auto Rounder(D d) {
  return Constant(d, 0x1.8p23f + 127, 0x1.8p52 + 1023);
}

// 2^k, given k + Rounder.
template <class D>
PADDLE_KERNELS_INLINE Vec<D> PowerOfTwo(D d, Vec<D> rounded) {
  return BitCast(
      d, ShiftLeft<hwy::MantissaBits<TFromD<D>>()>(BitCast(RebindToUnsigned<D>(), rounded)));
}

// ln 2 in two parts. The first is so short that its product with an exponent is exact.
template <class D>
PADDLE_KERNELS_INLINE auto Ln2High(D d) {
  return Constant(d, 0x1.62e4p-1f, 0x1.62e42feep-1);
}

template <class D>
PADDLE_KERNELS_INLINE auto Ln2Low(D d) {
  return Constant(d, 0x1.7f7d1cp-20f, 0x1.a39ef35793c76p-33);
}

// The integer k that is nearest to x / ln 2. Also sets `rounded` to k + Rounder.
template <class D>
PADDLE_KERNELS_INLINE Vec<D> CountLn2(D d, Vec<D> x, Vec<D>& rounded) {
  rounded = MulAdd(x, Splat(d, 0x1.71547652b82fep0), Rounder(d));
  return Sub(rounded, Rounder(d));
}

// Splits x into k ln 2 + r, and returns r.
template <class D>
PADDLE_KERNELS_INLINE Vec<D> ReduceByLn2(D d, Vec<D> x, Vec<D>& rounded) {
  const auto k = CountLn2(d, x, rounded);
  return NegMulAdd(k, Ln2Low(d), NegMulAdd(k, Ln2High(d), x));
}

// exp(r) - 1 - r + addend, for |r| up to ln 2 / 2.
template <class D>
PADDLE_KERNELS_INLINE Vec<D> ExpRemainder(D d, Vec<D> r, Vec<D> addend) {
  return MulAdd(Series<ExpTerm, kIsFloat<D> ? 6 : 12>(d, r), Mul(r, r), addend);
}

template <class D>
PADDLE_KERNELS_INLINE Vec<D> SmallExpm1(D d, Vec<D> r) {
  return ExpRemainder(d, r, r);
}

// 2^64 exp(x), for x up to 0. The factor keeps every result a normal number, which takes fewer
// steps than Exp does. x stops where exp(x) itself has long been 0, and a NaN is kept.
template <class D>
PADDLE_KERNELS_INLINE Vec<D> MagnifiedExp(D d, Vec<D> x) {
  Vec<D> rounded;
  const auto expm1 =
      SmallExpm1(d, ReduceByLn2(d, AtLeast(d, x, kIsFloat<D> ? -120 : -750), rounded));
  const auto scale = PowerOfTwo(d, Add(rounded, Splat(d, 64)));
  return MulAdd(scale, expm1, scale);
}

// Beyond this, exp is 0 or infinite.
template <class D>
constexpr TFromD<D> kExpLimit = kIsFloat<D> ? 105 : 746;

// (1 + expm1) 2^k. It takes two factors, because 2^k is out of range for subnormal or huge results.
template <class D>
PADDLE_KERNELS_INLINE Vec<D> ScaledExp(D d, Vec<D> expm1, Vec<D> rounded) {
  const auto half = MulAdd(Sub(rounded, Rounder(d)), Splat(d, 0.5), Rounder(d));
  const auto first = PowerOfTwo(d, half);
  const auto second = PowerOfTwo(d, Add(Sub(rounded, half), Rounder(d)));
  return Mul(MulAdd(first, expm1, first), second);
}

template <class D>
PADDLE_KERNELS_INLINE Vec<D> Exp(D d, Vec<D> x, TFromD<D> lowest = -kExpLimit<D>) {
  Vec<D> rounded;
  const auto r = ReduceByLn2(d, AtMost(d, AtLeast(d, x, lowest), kExpLimit<D>), rounded);
  return ScaledExp(d, SmallExpm1(d, r), rounded);
}

// x / (1 + exp(-t)). x is a vector or a Splat.
template <class D, class X>
PADDLE_KERNELS_INLINE Vec<D> TimesSigmoid(D d, X x, Vec<D> t) {
  // Below exp(-40) the sum is 1, and a subnormal term would only slow the CPU.
  return Div(x, Add(Exp(d, Neg(t), -40), Splat(d, 1)));
}

// With e = exp(2|x|) - 1, tanh |x| = e / (e + 2). It rounds to 1 well before |x| is 20.
template <class D>
PADDLE_KERNELS_INLINE Vec<D> Tanh(D d, Vec<D> x) {
  Vec<D> rounded;
  const auto magnitude = AtMost(d, Abs(x), 20);
  const auto expm1 = SmallExpm1(d, ReduceByLn2(d, Add(magnitude, magnitude), rounded));
  const auto scale = PowerOfTwo(d, rounded);
  const auto e = MulAdd(scale, expm1, Sub(scale, Splat(d, 1)));
  return CopySignToAbs(Div(e, Add(e, Splat(d, 2))), x);
}

// Minimax fits, each good to 1e-7: log2 of the normal distribution's tail from 0 to 6, weighted by
// the tail, and 2^x from -1/2 to 1/2.
constexpr double kLogTail[] = {-0.999999745,  -1.15111712,     -0.459102957,    -0.0528333499,
                               0.00756982713, -0.000532802294, -2.12641461e-05, 4.86958191e-06};
constexpr double kExp2[] = {1.00000007,   0.693146967,   0.240221197,
                            0.0555071328, 0.00967554174, 0.0013276472};
constexpr double LogTailTerm(int n) { return kLogTail[n]; }
constexpr double Exp2Term(int n) { return kExp2[n]; }

// max(x, 0) - |x| tail(|x|), for float alone. As in Paddle, minus infinity gives NaN.
template <class D>
PADDLE_KERNELS_INLINE Vec<D> Gelu(D d, Vec<D> x) {
  const auto magnitude = Abs(AtMost(d, x, 6));
  const auto log = Series<LogTailTerm, 8>(d, magnitude);
  const auto rounded = Add(log, Rounder(d));
  const auto fraction = Sub(log, Sub(rounded, Rounder(d)));
  const auto tail = Mul(Series<Exp2Term, 6>(d, fraction), PowerOfTwo(d, rounded));
  return NegMulAdd(magnitude, IfThenElseZero(Lt(magnitude, Splat(d, 6)), tail),
                   Max(x, Splat(d, 0)));
}

// Splits a positive x into 2^k (1 + f), with 1 + f between sqrt(1/2) and sqrt(2). Returns f.
template <class D>
PADDLE_KERNELS_INLINE Vec<D> SplitExponent(D d, Vec<D> x, Vec<D>& k) {
  using T = TFromD<D>;
  constexpr int kBits = hwy::MantissaBits<T>();
  const RebindToSigned<D> di;
  const auto subnormal = Lt(x, Constant(d, 0x1p-126f, 0x1p-1022));
  const auto bits = BitCast(di, IfThenElse(subnormal, Mul(x, Splat(d, 0x1p60)), x));
  const auto exponent = ShiftRight<kBits>(Sub(bits, BitCast(di, Set(d, 0x1.6a09e667f3bcdp-1))));
  k = ConvertTo(d, exponent);
  k = IfThenElse(subnormal, Sub(k, Splat(d, 60)), k);
  return Sub(BitCast(d, Sub(bits, ShiftLeft<kBits>(exponent))), Splat(d, 1));
}

// With s = f / (2 + f), log(1 + f) = 2s + s * LogRemainder(s).
template <class D>
PADDLE_KERNELS_INLINE Vec<D> LogRemainder(D d, Vec<D> s) {
  const auto square = Mul(s, s);
  return Mul(square, Series<LogTerm, kIsFloat<D> ? 5 : 11>(d, square));
}

// `result` where x is positive and finite, and `at_zero` or `at_infinity` there. Otherwise NaN.
template <class D>
PADDLE_KERNELS_INLINE Vec<D> OnPositives(D d, Vec<D> x, Vec<D> result, TFromD<D> at_zero,
                                         TFromD<D> at_infinity) {
  result = IfThenElse(Not(Gt(x, Splat(d, 0))), Splat(d, __builtin_nan("")), result);
  result = IfThenElse(Eq(x, Splat(d, 0)), Splat(d, at_zero), result);
  return IfThenElse(Eq(x, Splat(d, __builtin_inf())), Splat(d, at_infinity), result);
}

template <class D>
PADDLE_KERNELS_INLINE Vec<D> Log(D d, Vec<D> x) {
  Vec<D> k;
  const auto f = SplitExponent(d, x, k);
  const auto s = Div(f, Add(f, Splat(d, 2)));
  // 2s equals f - s * f, in which the larger part is exact.
  const auto small = MulAdd(s, Sub(LogRemainder(d, s), f), Mul(k, Ln2Low(d)));
  const auto result = MulAdd(k, Ln2High(d), Add(f, small));
  return OnPositives(d, x, result, -__builtin_inf(), __builtin_inf());
}

// x^y for a y that is no integer. exp magnifies the error of y log x, so that product is carried
// as the sum of a high and a low part.
template <class D>
PADDLE_KERNELS_INLINE Vec<D> FractionalPower(D d, Vec<D> x, TFromD<D> y) {
  Vec<D> k, rounded;
  const auto f = SplitExponent(d, x, k);
  const auto divisor = Add(f, Splat(d, 2));
  const auto divisor_low = Add(Sub(Splat(d, 2), divisor), f);
  const auto inverse = Div(Splat(d, 1), divisor);
  const auto s = Mul(f, inverse);
  const auto s_low = Mul(NegMulAdd(s, divisor_low, NegMulAdd(s, divisor, f)), inverse);

  const auto whole = Mul(k, Ln2High(d));
  const auto log = Add(whole, Add(s, s));
  const auto log_low = Add(Add(Sub(whole, log), Add(s, s)),
                           MulAdd(s, LogRemainder(d, s), MulAdd(k, Ln2Low(d), Add(s_low, s_low))));
  const auto product = Mul(log, Splat(d, y));
  const auto product_low = MulAdd(log_low, Splat(d, y), MulSub(log, Splat(d, y), product));
  const auto high = Add(product, product_low);
  const auto low = Add(Sub(product, high), product_low);

  const auto limited = Min(Max(high, Splat(d, -kExpLimit<D>)), Splat(d, kExpLimit<D>));
  const auto count = CountLn2(d, limited, rounded);
  const auto r = NegMulAdd(count, Ln2High(d), limited), r_low = NegMulAdd(count, Ln2Low(d), low);
  const auto result = ScaledExp(d, Add(r, ExpRemainder(d, Add(r, r_low), r_low)), rounded);
  const TFromD<D> infinity = __builtin_inf();
  // C gives minus infinity the same power as infinity.
  const auto base = IfThenElse(Eq(x, Splat(d, -infinity)), Splat(d, infinity), x);
  return OnPositives(d, base, result, y > 0 ? 0 : infinity, y > 0 ? infinity : 0);
}

// x^n for n other than 0, by squaring. A low part collects the rounding errors, so a result that
// the type can hold comes out exactly.
template <class D>
PADDLE_KERNELS_INLINE Vec<D> IntegerPower(D d, Vec<D> x, int n) {
  const auto base = n < 0 ? Div(Splat(d, 1), x) : x;
  const auto base_low = n < 0 ? Mul(NegMulAdd(base, x, Set(d, 1)), base) : Zero(d);
  const unsigned magnitude = n < 0 ? -n : n;
  auto high = base, low = base_low;
  for (unsigned bit = 0x40000000u >> __builtin_clz(magnitude); bit; bit >>= 1) {
    const auto square = Mul(high, high);
    low = MulAdd(Add(low, low), high, MulSub(high, high, square));
    high = square;
    if (magnitude & bit) {
      const auto product = Mul(high, base);
      low = MulAdd(low, base, MulAdd(high, base_low, MulSub(high, base, product)));
      high = product;
    }
  }
  // Adding the low part would spoil an infinity, or the sign of a zero.
  return IfThenElse(And(IsFinite(low), Ne(high, Zero(d))), Add(high, low), high);
}

template <bool kCosine, class D>
PADDLE_KERNELS_INLINE Vec<D> SinOrCos(D d, Vec<D> x) {
  const auto rounded = MulAdd(Abs(x), Splat(d, 0x1.45f306dc9c883p-1), Rounder(d));
  const auto k = Sub(rounded, Rounder(d));
  auto r = NegMulAdd(k, Constant(d, 0x1.921fb6p0f, 0x1.921fb54442d18p0), Abs(x));
  r = NegMulAdd(k, Constant(d, -0x1.777a5cp-25f, 0x1.1a62633145c07p-54), r);
  r = NegMulAdd(k, Constant(d, -0x1.ee59dap-50f, -0x1.f1976b7ed8fbcp-110), r);
  const auto square = Mul(r, r);
  const auto sine = MulAdd(Mul(r, square), Series<SinTerm, kIsFloat<D> ? 4 : 8>(d, square), r);
  const auto cosine = MulAdd(square, Series<CosTerm, kIsFloat<D> ? 5 : 8>(d, square), Splat(d, 1));

  // A cosine is the sine of the next quadrant. The 1 undoes the Rounder's bias.
  const RebindToUnsigned<D> du;
  const auto quadrant = Add(BitCast(du, rounded), Set(du, 1 + kCosine));
  const auto value = IfThenElse(RebindMask(d, TestBit(quadrant, Set(du, 1))), cosine, sine);
  const auto sign = BitCast(d, ShiftLeft<8 * sizeof(TFromD<D>) - 2>(quadrant));
  return Xor(value, And(kCosine ? sign : Xor(sign, x), SignBit(d)));
}

}  // namespace
}  // namespace paddle_kernels
