// Broadcast arithmetic and activations, in one pass.
#pragma once

#include "../node.h"

namespace paddle_kernels::engine {

// The result takes the layout of an operand that is not broadcast. Where those differ, it prefers
// one that is not row-major: inputs arrive row-major, but convolutions want channels last.
inline Order OrderFor(const Shape& shape, const Tensors& operands) {
  const Order plain = RowMajor(shape.rank());
  for (const Tensor& x : operands) {
    if (x.shape == shape && !IsDense(x, plain) && !IsRepeated(x)) return OrderOf(x);
  }
  return plain;
}

inline Shape BroadcastShape(const Tensors& operands) {
  Shape shape;
  for (const Tensor& x : operands) shape = BroadcastShape(shape, x.shape);
  return shape;
}

inline Tensor Combine(Plan& plan, Arithmetic op, const Tensors& operands,
                      const Epilogue& epilogue) {
  const Shape shape = BroadcastShape(operands);
  const Order order = OrderFor(shape, operands);
  const Tensor out = plan.Allocate(shape, order, operands[0].type);

  std::array<Tensor, 4> views{out, out, out, out};
  const int count = operands.size();
  for (int i = 0; i < count; ++i) views[i + 1] = Repeated(operands[i], shape);
  // Along a row, the loops read neighbours or repeat one value. x and y may not both repeat.
  const auto steps = Grid<4>(views).columns().strides;
  for (int i = 1; i <= count; ++i) {
    const bool must_vary = i == 1 && (count == 1 || steps[2] == 0);
    if (steps[i] > 1 || (steps[i] == 0 && must_vary)) views[i] = CopyOf(plan, views[i], order);
  }

  const Grid<4> grid(views);
  plan.Add(out, {views[1], views[2], views[3]}, [=](const Run& run) {
    const auto &pitch = grid.rows().strides, &step = grid.columns().strides;
    grid.ForBlocks(run, [&](const auto& at, int64_t rows, int64_t columns) {
      const auto operand = [&](int i) {
        return Operand{i <= count ? run[views[i]] + at[i] : Address{}, pitch[i], step[i]};
      };
      const Block block{run[out] + at[0], pitch[0], rows, columns};
      if (count > 1) run.loops->combine(op, operand(1), operand(2), operand(3), block);
      const Operand source = operand(count > 1 ? 0 : 1);
      run.loops->activate(epilogue, source.data, source.pitch, block);
    });
  });
  return out;
}

// For a product that can add a residual of its own shape. `out` has the layout `order`, and
// add_steps(out, residual, epilogue) adds the steps that compute it.
template <class F>
Tensor WithResidual(Plan& plan, const Tensor& out, const Order& order,
                    std::optional<Tensor> residual, const Epilogue& epilogue, const F& add_steps) {
  if (residual && residual->shape != out.shape) {
    add_steps(out, std::nullopt, kNoEpilogue);
    return Combine(plan, Arithmetic::kAdd, {out, *residual}, epilogue);
  }
  if (residual) residual = Arrange(plan, *residual, order);
  add_steps(out, residual, epilogue);
  return out;
}

// epilogue(x op y + addend). The last two inputs are optional.
class Elementwise : public SingleOutputNode {
 public:
  explicit Elementwise(const Field& node)
      : op_(node["op"].choice<Arithmetic>({{"first", Arithmetic::kFirst},
                                           {"add", Arithmetic::kAdd},
                                           {"subtract", Arithmetic::kSubtract},
                                           {"multiply", Arithmetic::kMultiply},
                                           {"divide", Arithmetic::kDivide},
                                           {"maximum", Arithmetic::kMax},
                                           {"minimum", Arithmetic::kMin},
                                           {"prelu", Arithmetic::kPRelu}})),
        epilogue_(ReadEpilogue(node)) {}

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    return Combine(plan, op_, inputs, epilogue_);
  }

 private:
  Arithmetic op_;
  Epilogue epilogue_;
};
REGISTER_NODE(Elementwise);

}  // namespace paddle_kernels::engine
