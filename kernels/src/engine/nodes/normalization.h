// Layer norm and softmax. Group and instance norms are layer norms of a reshaped image.
#pragma once

#include "../node.h"

namespace paddle_kernels::engine {

class LayerNorm : public Node {
 public:
  explicit LayerNorm(Reader& reader)
      : first_axis_(reader.Int()),
        epsilon_(reader.Real()),
        scale_(reader.Array().copy()),
        bias_(reader.Array().copy()) {}

  Tensor Lay(Plan& plan, const Tensors& inputs) const override {
    const Shape& shape = inputs[0].shape;
    const int64_t rows = shape.count(0, first_axis_), columns = shape.count(first_axis_);
    for (const int64_t size : {scale_.size(), bias_.size()}) {
      Require(size == 0 || size == columns, "the norm takes rows of ", size,
              ", but its input has the shape ", shape);
    }
    Order order = OrderOf(inputs[0]);
    for (int axis = first_axis_; axis < shape.rank(); ++axis) order = WithInnermost(order, axis);
    const Tensor x = Arrange(plan, inputs[0], order), out = plan.Allocate(shape, order);
    plan.Add(out, {x}, [=](const Run& run) {
      ShareRows(run, rows, columns, [&](int64_t row, int64_t count) {
        run.tiles.normalize(run[x] + row * columns, scale_.empty() ? nullptr : scale_.data(),
                            bias_.empty() ? nullptr : bias_.data(), epsilon_,
                            run[out] + row * columns, count, columns);
      });
    });
    return out;
  }

 private:
  int first_axis_;
  float epsilon_;
  std::vector<float> scale_, bias_;
};

class Softmax : public Node {
 public:
  explicit Softmax(Reader& reader) : axis_(reader.Int()) {}

  Tensor Lay(Plan& plan, const Tensors& inputs) const override {
    const Order order = WithInnermost(OrderOf(inputs[0]), axis_);
    const Tensor x = Arrange(plan, inputs[0], order), out = plan.Allocate(x.shape, order);
    const int64_t columns = x.shape[axis_];
    plan.Add(out, {x}, [=](const Run& run) {
      ShareRows(run, x.count() / columns, columns, [&](int64_t row, int64_t count) {
        run.tiles.softmax(run[x] + row * columns, run[out] + row * columns, count, columns);
      });
    });
    return out;
  }

 private:
  int axis_;
};

}  // namespace paddle_kernels::engine
