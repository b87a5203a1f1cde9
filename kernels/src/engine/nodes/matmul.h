// Matrix products: with constant weights, and of two tensors, as in attention.
#pragma once

#include "elementwise.h"
#include "panels.h"

namespace paddle_kernels::engine {

// The weights are [depth, columns].
class Linear : public SingleOutputNode {
 public:
  explicit Linear(const Field& node)
      : epilogue_(ReadEpilogue(node)),
        panels_(node.Shared<Panels>([&] { return Pack(Weights::Read(node)); })),
        bias_(Weights::Read(node).PackedBias(panels_->columns, [](int64_t n) { return n; })) {}

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    const int last = inputs[0].rank() - 1;
    const int64_t depth = panels_->depth, columns = panels_->columns;
    Shape shape = inputs[0].shape;
    Require(shape[last] == depth, "the weights take rows of ", depth,
            ", but their input has the shape ", shape);
    shape[last] = columns;
    // The rows may be in any order in memory, as long as the results have the same order.
    const Order order = WithInnermost(OrderOf(inputs[0]), last);
    const Tensor x = Arrange(plan, inputs[0], order);
    const Blocking blocks(plan, x.type, 1, shape.count(0, last), columns, depth);
    const auto add_steps = [&](const Tensor& out, std::optional<Tensor> residual,
                               Epilogue epilogue) {
      plan.Add(out, {x, residual}, [=](const Run& run) {
        run.Share(blocks.count(), blocks.work, [&](int64_t index, char*) {
          const Blocking::Task task = blocks[index];
          const int64_t corner = task.row * columns;
          run.loops->multiply({run[x] + task.row * depth, nullptr, depth, task.rows, kOneRun, 1,
                               depth, panels_->from(task.begin), bias_.data(),
                               run[residual] + corner, run[out] + corner, columns, task.begin,
                               task.end, epilogue});
        });
      });
    };
    return WithResidual(plan, plan.Allocate(shape, order, x.type), order, Optional(inputs, 1),
                        epilogue_, add_steps);
  }

 private:
  static Panels Pack(const Weights& weights) {
    const Shape &shape = weights.values.shape, &strides = weights.values.strides;
    std::vector<int64_t> rows;
    for (int64_t k = 0; k < shape[0]; ++k) rows.push_back(k * strides[0]);
    return Panels(weights, rows, shape[1],
                  [&](int64_t n) { return Panels::Column{n * strides[1], n}; });
  }

  Epilogue epilogue_;
  std::shared_ptr<const Panels> panels_;
  Storage bias_;
};
REGISTER_NODE(Linear);

class Matmul : public SingleOutputNode {
 public:
  explicit Matmul(const Field& node) : Matmul(ReadEpilogue(node)) {}
  explicit Matmul(const Epilogue& epilogue) : epilogue_(epilogue) {}

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    const Tensor &x = inputs[0], &y = inputs[1];
    const int last = y.rank() - 1;
    // The right side is packed in each run. If it is much the larger and has dense columns, as a
    // tied embedding has, the product is computed transposed, which reads it in place.
    if (inputs.size() == 2 && y.strides[last - 1] == 1 &&
        y.shape[last] > 64 * x.shape[x.rank() - 2]) {
      return Turned(Multiply(plan, {Turned(y), Turned(x)}));
    }
    return Multiply(plan, inputs);
  }

 private:
  static constexpr int64_t kLargeMatrix = 1 << 20, kFewRows = 64;
  using Spans = std::vector<std::pair<int64_t, int64_t>>;

  static Tensor Turned(const Tensor& x) {
    return Transposed(x, WithInnermost(RowMajor(x.rank()), x.rank() - 2));
  }

  Tensor Multiply(Plan& plan, const Tensors& inputs) const {
    Tensor x = inputs[0];
    const Tensor& y = inputs[1];
    const int64_t rows = x.shape[x.rank() - 2], depth = x.shape.back(), columns = y.shape.back();
    Require(y.shape[y.rank() - 2] == depth, "matrices of the shapes ", x.shape, " and ", y.shape,
            " cannot be multiplied");
    if (depth > 1 && x.strides.back() != 1) x = CopyOf(plan, x, RowMajor(x.rank()));
    const Shape batch = BroadcastShape(BatchOf(x), BatchOf(y));
    const int axes = batch.rank();
    const Tensor left = Repeated(x, Extended(batch, rows, depth));
    if (batch.count() == 1 && inputs.size() == 2 && y.count() >= kLargeMatrix && rows <= kFewRows) {
      return MultiplyByPanels(plan, x, y, Extended(batch, rows, columns));
    }
    // Each matrix's last row is its bias, which is zero.
    const int64_t padded = PaddedColumns(columns, x.type);
    const Tensor right = Repeated(Pack(plan, y, padded), Extended(batch, depth + 1, padded));

    const Blocking blocks(plan, x.type, batch.count(), rows, columns, depth);
    const auto add_steps = [&](const Tensor& out, std::optional<Tensor> residual,
                               Epilogue epilogue) {
      plan.Add(out, {left, right, residual}, [=](const Run& run) {
        run.Share(blocks.count(), blocks.work, [&](int64_t index, char*) {
          const Blocking::Task task = blocks[index];
          const int64_t corner = (task.product * rows + task.row) * columns;
          const int64_t pitch = left.strides[axes];
          const Address panels = run[right] + OffsetOf(right, axes, task.product);
          run.loops->multiply(
              {run[left] + OffsetOf(left, axes, task.product) + task.row * pitch, nullptr, pitch,
               task.rows, kOneRun, 1, depth, panels + task.begin * depth, panels + padded * depth,
               run[residual] + corner, run[out] + corner, columns, task.begin, task.end, epilogue});
        });
      });
    };
    const Order order = RowMajor(axes + 2);
    return WithResidual(plan, plan.Allocate(Extended(batch, rows, columns), order, x.type), order,
                        Optional(inputs, 2), epilogue_, add_steps);
  }

  // Each panel is used once, so it is packed in scratch memory, and y is never copied whole.
  Tensor MultiplyByPanels(Plan& plan, const Tensor& x, const Tensor& y, const Shape& shape) const {
    const int64_t rows = x.shape[x.rank() - 2], depth = x.shape.back(), columns = y.shape.back();
    const int64_t padded = PaddedColumns(columns, y.type), pitch = x.strides[x.rank() - 2];
    const Spans panels = PanelsOf(y);
    for (const auto& panel : panels)
      plan.NeedScratch((padded + depth * panel.second) * SizeOf(y.type));
    const Tensor out = plan.Allocate(shape, RowMajor(shape.rank()), x.type);
    plan.Add(out, {x, y}, [=, epilogue = epilogue_](const Run& run) {
      run.Share(panels.size(), rows * y.count(), [&](int64_t index, char* scratch) {
        const auto [first, width] = panels[index];
        const Address bias = Address::Of(scratch, y.type), panel = bias + padded;
        FillZeros(bias + first, width);
        PackPanel(run, y, 0, first, width, panel);
        run.loops->multiply({run[x], nullptr, pitch, rows, kOneRun, 1, depth, panel, bias,
                             run[std::optional<Tensor>()], run[out], columns, first,
                             std::min(first + width, columns), epilogue});
      });
    });
    return out;
  }

  static Shape BatchOf(const Tensor& x) { return {x.shape.begin(), x.shape.end() - 2}; }

  static Shape Extended(Shape batch, int64_t rows, int64_t columns) {
    batch.push_back(rows), batch.push_back(columns);
    return batch;
  }

  static Spans PanelsOf(const Tensor& y) {
    Spans panels;
    ForPanels(y.shape.back(), y.type,
              [&](int64_t first, int64_t width) { panels.emplace_back(first, width); });
    return panels;
  }

  static void PackPanel(const Run& run, const Tensor& y, int64_t matrix, int64_t first,
                        int64_t width, Address to) {
    const int axes = y.rank() - 2;
    const int64_t depth = y.shape[axes];
    const Block panel{to, width, depth, std::min(width, y.shape.back() - first)};
    // The spare lanes are never stored, but a stray denormal in one would be slow.
    if (panel.columns < width) FillZeros(to, depth * width);
    const Address from = run[y] + OffsetOf(y, axes, matrix) + first * y.strides.back();
    if (depth > 0) run.loops->copy(from, y.strides[axes], y.strides.back(), panel, 1);
  }

  static Tensor Pack(Plan& plan, const Tensor& y, int64_t padded) {
    const int axes = y.rank() - 2;
    const int64_t depth = y.shape[axes];
    const Tensor packed =
        plan.Allocate(Extended(BatchOf(y), depth + 1, padded), RowMajor(y.rank()), y.type);
    const Spans panels = PanelsOf(y);
    plan.Add(packed, {y}, [=](const Run& run) {
      const int64_t each = panels.size(), work = packed.count() * kWorkPerElement;
      run.Share(y.shape.count(0, axes) * each, work, [&](int64_t index, char*) {
        const auto [first, width] = panels[index % each];
        const Address matrix = run[packed] + index / each * (depth + 1) * padded;
        FillZeros(matrix + (depth * padded + first), width);
        PackPanel(run, y, index / each, first, width, matrix + first * depth);
      });
    });
    return packed;
  }

  Epilogue epilogue_;
};
REGISTER_NODE(Matmul);

}  // namespace paddle_kernels::engine
