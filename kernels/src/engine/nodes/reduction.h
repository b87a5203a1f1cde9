// Reductions over some axes, which keep the size 1. Global average pooling is one.
#pragma once

#include <cmath>
#include <utility>

#include "../node.h"

namespace paddle_kernels::engine {

// The sum or the mean of floats. It is float32, also where they are float16.
class Sum : public SingleOutputNode {
 public:
  Sum(const Shape& axes, bool is_mean) : axes_(axes), is_mean_(is_mean) {}
  explicit Sum(const Field& node) : Sum(node["axes"].shape(), node["is_mean"].flag()) {}

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    const Order order = WithAxesTogether(inputs[0]);
    const Tensor x = Arrange(plan, inputs[0], order);
    Shape shape = x.shape;
    int64_t length = 1, inner = 1;
    for (const int64_t axis : order) {
      if (IsReduced(axis)) {
        length *= std::exchange(shape[axis], 1);
      } else if (length > 1) {
        inner *= shape[axis];
      }
    }
    const Tensor out = plan.Allocate(shape, order, Type::kFloat32);
    if (length == 0) {
      static constexpr float kOfNothing[] = {0, NAN};
      Copy(plan, plan.Constant(&kOfNothing[is_mean_], {}), out);
    } else if (inner == 1) {
      AlongRows(plan, Converted(plan, x, out.type), length, is_mean_ ? length : 1, out);
    } else if (out.count() > 0) {
      AcrossRows(plan, x, length, is_mean_ ? length : 1, inner, out);
    }
    return out;
  }

 private:
  bool IsReduced(int64_t axis) const { return std::count(axes_.begin(), axes_.end(), axis); }

  // Keeps x's layout if the reduced axes are neighbours in it. Otherwise they become innermost.
  Order WithAxesTogether(const Tensor& x) const {
    Order order = OrderOf(x);
    int starts = 0;
    bool inside = false;
    for (const int64_t axis : order) {
      if (x.shape[axis] == 1) continue;
      starts += IsReduced(axis) && !inside;
      inside = IsReduced(axis);
    }
    if (starts < 2) return order;
    for (const int64_t axis : axes_) order = WithInnermost(order, axis);
    return order;
  }

  static void AlongRows(Plan& plan, const Tensor& x, int64_t length, float divisor,
                        const Tensor& out) {
    plan.Add(out, {x}, [=](const Run& run) {
      ShareRows(run, out.count(), length, [&](int64_t row, int64_t rows) {
        FloatLoops().sum_rows(run[x] + row * length, divisor, run[out] + row, rows, length);
      });
    });
  }

  // Pieces that fit the cache are summed first, and then their sums in the same way. That also
  // keeps the rounding errors small, however long the sum is.
  static void AcrossRows(Plan& plan, const Tensor& x, int64_t length, float divisor, int64_t inner,
                         const Tensor& out) {
    const int64_t piece = std::clamp<int64_t>(8192 / inner, 32, 256);
    const int64_t pieces = DivideUp(length, piece), outer = out.count() / inner;
    const Tensor sums =
        pieces == 1 ? out : plan.Allocate({outer, pieces, inner}, RowMajor(3), out.type);
    plan.Add(sums, {x}, [=](const Run& run) {
      run.Share(outer * pieces, x.count() * kWorkPerElement, [&](int64_t index, char*) {
        const int64_t first = index % pieces * piece;
        const Address from = run[x] + (index / pieces * length + first) * inner;
        LoopsFor(x.type).sum({from, 0, inner, 1, std::min(piece, length - first)},
                             pieces == 1 ? divisor : 1, run[sums] + index * inner, inner);
      });
    });
    if (pieces > 1) AcrossRows(plan, sums, pieces, divisor, inner, out);
  }

  Shape axes_;
  bool is_mean_;
};
REGISTER_NODE(Sum);

// The largest or smallest element or its index, or the sum of integers. On booleans, the first two
// are "any" and "all".
class Reduce : public SingleOutputNode {
 public:
  explicit Reduce(const Field& node)
      : op_(node["op"].choice<Op>({{"max", kLargest}, {"min", kSmallest}, {"sum", kTotal}})),
        gives_index_(node["gives_index"].flag()),
        axes_(node["axes"].shape()) {}

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    Order order = OrderOf(inputs[0]);
    Shape shape = inputs[0].shape;
    int64_t length = 1;
    for (const int64_t axis : axes_) {
      order = WithInnermost(order, axis);
      length *= std::exchange(shape[axis], 1);
    }
    Require(length > 0, "there is nothing to reduce");
    const Tensor x = Arrange(plan, inputs[0], order);
    const Tensor out = plan.Allocate(shape, order, gives_index_ ? Type::kInt64 : x.type);
    WithType(x.type, [&](auto zero) {
      plan.Add(out, {x}, [=](const Run& run) {
        const decltype(zero)* row = run[x];
        for (int64_t i = 0; i < out.count(); ++i, row += length) Row(row, length, run[out] + i);
      });
    });
    return out;
  }

 private:
  enum Op { kLargest, kSmallest, kTotal };

  template <typename T>
  void Row(const T* x, int64_t length, Address out) const {
    T result = x[0];
    bool has_nan = false;
    for (int64_t i = 1; i < length; ++i) {
      has_nan |= x[i] != x[i];
      result = op_ == kLargest    ? std::max(result, x[i])
               : op_ == kSmallest ? std::min(result, x[i])
                                  : static_cast<T>(result + x[i]);
    }
    // Where a NaN is decides what Paddle makes of it, so Paddle has to be asked.
    Require(!has_nan && x[0] == x[0], "the largest or smallest of a NaN is asked for");
    if (gives_index_) {
      *static_cast<int64_t*>(out) = std::find(x, x + length, result) - x;
    } else {
      *static_cast<T*>(out) = result;
    }
  }

  Op op_;
  bool gives_index_;
  Shape axes_;
};
REGISTER_NODE(Reduce);

}  // namespace paddle_kernels::engine
