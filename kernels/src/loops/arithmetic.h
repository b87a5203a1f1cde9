// Arithmetic on blocks, and copies of them.
#pragma once

#include "channels.h"
#include "copy.h"

namespace paddle_kernels {
namespace {

// out = f(operands...), where none repeats a value along a row.
template <class D, class F, class... Operands>
PADDLE_KERNELS_INLINE void MapRows(D d, const Block out, F f, Operands... operands) {
  Real* to = out.data;
  for (int64_t left = out.rows; left > 0; --left, to += out.pitch) {
    QuickMap(d, to, out.columns, f, operands.data...);
    ((operands.data += operands.pitch), ...);
  }
}

template <class D, class F>
PADDLE_KERNELS_INLINE void CombineRows(D d, const Operand x, const Operand y, const Block out,
                                       F f) {
  if (x.step && y.step) return MapRows(d, out, f, x, y);
  for (int64_t row = 0; row < out.rows; ++row) {
    const Real *a = x.data + row * x.pitch, *b = y.data + row * y.pitch;
    Real* to = out.data + row * out.pitch;
    if (x.step == 0) {
      Map(d, to, out.columns, [&, value = *a](auto v) { return f(Set(d, value), v); }, b);
    } else {
      Map(d, to, out.columns, [&, value = *b](auto v) { return f(v, Set(d, value)); }, a);
    }
  }
}

template <class D>
void CombineWith(Arithmetic op, const Operand& x, const Operand& y, const Operand& addend,
                 const Block& out) {
  const D d;
  if (op == Arithmetic::kMultiply && addend.data && x.step && y.step && addend.step) {
    return MapRows(d, out, [](auto a, auto b, auto c) { return MulAdd(a, b, c); }, x, y, addend);
  }
  const auto on = [&](Arithmetic which, auto f) PADDLE_KERNELS_LAMBDA {
    if (op == which) CombineRows(d, x, y, out, f);
  };
  on(Arithmetic::kAdd, [](auto a, auto b) { return Add(a, b); });
  on(Arithmetic::kSubtract, [](auto a, auto b) { return Sub(a, b); });
  on(Arithmetic::kMultiply, [](auto a, auto b) { return Mul(a, b); });
  on(Arithmetic::kDivide, [](auto a, auto b) { return Div(a, b); });
  // Paddle's maximum and minimum keep a NaN from either side.
  on(Arithmetic::kMax, [](auto a, auto b) { return IfThenElse(Or(Gt(a, b), IsNaN(a)), a, b); });
  on(Arithmetic::kMin, [](auto a, auto b) { return IfThenElse(Or(Lt(a, b), IsNaN(a)), a, b); });
  on(Arithmetic::kPRelu, [&](auto a, auto b) { return IfThenElse(Gt(a, Zero(d)), a, Mul(a, b)); });
  if (addend.data) CombineWith<D>(Arithmetic::kAdd, {out.data, out.pitch, 1}, addend, {}, out);
}

void Combine(Arithmetic op, const Operand& x, const Operand& y, const Operand& addend,
             const Block& out) {
  // On RVV hardware, a wide vector takes its full time however few of its lanes are in use.
  const int64_t wide = Width(Medium<Real>());
  if (kIsRvv && out.columns % wide != 0 && out.columns < 2 * wide) {
    return CombineWith<Single>(op, x, y, addend, out);
  }
  CombineWith<Medium<Real>>(op, x, y, addend, out);
}

void CopyBlock(const Real* x, int64_t x_pitch, int64_t x_step, const Block& out, int64_t out_step) {
  if (out_step == 1) {
    return CopyRows(x, x_pitch, x_step, out.data, out.pitch, out.rows, out.columns);
  }
  if (x_step == 1) {
    return SpreadRows(x, x_pitch, out.data, out.pitch, out_step, out.rows, out.columns);
  }
  for (int64_t row = 0; row < out.rows; ++row) {
    for (int64_t i = 0; i < out.columns; ++i) {
      out.data[row * out.pitch + i * out_step] = x[row * x_pitch + i * x_step];
    }
  }
}

}  // namespace
}  // namespace paddle_kernels
