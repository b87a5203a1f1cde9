// The mean over some axes, which keep the size 1. Global average pooling is one.
#pragma once

#include <cmath>
#include <utility>

#include "../node.h"

namespace paddle_kernels::engine {

class Mean : public Node {
 public:
  explicit Mean(Reader& reader) : axes_(reader.Sizes()) {}

  Tensor Lay(Plan& plan, const Tensors& inputs) const override {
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
    const Tensor out = plan.Allocate(shape, order);
    if (length == 0) {
      static constexpr float kNothing = NAN;
      Copy(plan, plan.Constant(&kNothing, {}), out);
    } else if (inner == 1) {
      LayAlongRows(plan, x, length, out);
    } else if (out.count() > 0) {
      LayAcrossRows(plan, x, length, inner, out);
    }
    return out;
  }

 private:
  bool IsReduced(int64_t axis) const { return std::count(axes_.begin(), axes_.end(), axis); }

  // x's own order if no kept axis lies between reduced ones. Otherwise the reduced ones go last.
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

  static void LayAlongRows(Plan& plan, const Tensor& x, int64_t length, const Tensor& out) {
    plan.Add(out, {x}, [=](const Run& run) {
      ShareRows(run, out.count(), length, [&](int64_t row, int64_t rows) {
        run.tiles.mean(run[x] + row * length, run[out] + row, rows, length);
      });
    });
  }

  // Pieces that fit the cache are summed first. That also keeps the rounding errors small.
  static void LayAcrossRows(Plan& plan, const Tensor& x, int64_t length, int64_t inner,
                            const Tensor& out) {
    const int64_t piece = std::max<int64_t>(8192 / inner, 32), pieces = DivideUp(length, piece);
    const int64_t outer = out.count() / inner;
    const Tensor sums = pieces == 1 ? out : plan.Allocate({outer, pieces, inner}, RowMajor(3));
    plan.Add(out, {x, sums}, [=](const Run& run) {
      run.Share(outer * pieces, x.count() * kWorkPerElement, [&](int64_t index, float*) {
        const int64_t first = index % pieces * piece;
        const float* from = run[x] + (index / pieces * length + first) * inner;
        run.tiles.average({from, 0, inner, 1, std::min(piece, length - first)},
                          pieces == 1 ? length : 1, run[sums] + index * inner, inner);
      });
      for (int64_t i = 0; pieces > 1 && i < outer; ++i) {
        run.tiles.average({run[sums] + i * pieces * inner, 0, inner, 1, pieces}, length,
                          run[out] + i * inner, inner);
      }
    });
  }

  Shape axes_;
};

}  // namespace paddle_kernels::engine
