// Layer norm and softmax. Group and instance norms are layer norms of a reshaped image.
#pragma once

#include "../node.h"

namespace paddle_kernels::engine {

// The inputs are x and, if the fields say so, the scale and then the bias.
class LayerNorm : public SingleOutputNode {
 public:
  explicit LayerNorm(const Field& node)
      : first_axis_(node["first_axis"].integer()),
        epsilon_(node["epsilon"].real()),
        has_scale_(node["has_scale"].flag()) {}

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    const Shape& shape = inputs[0].shape;
    const int64_t rows = shape.count(0, first_axis_), columns = shape.count(first_axis_);
    const auto row_of = [&](size_t index) -> std::optional<Tensor> {
      if (index >= inputs.size()) return {};
      Require(inputs[index].count() == columns, "the norm takes rows of ", inputs[index].count(),
              ", but its input has the shape ", shape);
      return Arrange(plan, inputs[index], RowMajor(inputs[index].rank()));
    };
    const auto scale = has_scale_ ? row_of(1) : std::nullopt, bias = row_of(1 + has_scale_);
    Order order = OrderOf(inputs[0]);
    for (int axis = first_axis_; axis < shape.rank(); ++axis) order = WithInnermost(order, axis);
    const Tensor x = Arrange(plan, inputs[0], order), out = plan.Allocate(shape, order, x.type);
    plan.Add(out, {x, scale, bias}, [=](const Run& run) {
      ShareRows(run, rows, columns, [&](int64_t row, int64_t count) {
        FloatLoops().normalize(run[x] + row * columns, run[scale], run[bias], epsilon_,
                               run[out] + row * columns, count, columns);
      });
    });
    return out;
  }

 private:
  int first_axis_;
  float epsilon_;
  bool has_scale_;
};
REGISTER_NODE(LayerNorm);

class Softmax : public SingleOutputNode {
 public:
  explicit Softmax(const Field& node) : axis_(node["axis"].integer()) {}

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    const Order order = WithInnermost(OrderOf(inputs[0]), axis_);
    const Tensor x = Arrange(plan, inputs[0], order), out = plan.Allocate(x.shape, order, x.type);
    const int64_t columns = x.shape[axis_];
    plan.Add(out, {x}, [=](const Run& run) {
      ShareRows(run, x.count() / columns, columns, [&](int64_t row, int64_t count) {
        FloatLoops().softmax(run[x] + row * columns, run[out] + row * columns, count, columns);
      });
    });
    return out;
  }

 private:
  int axis_;
};
REGISTER_NODE(Softmax);

}  // namespace paddle_kernels::engine
