// Matrix products: with constant weights, and of two tensors, as in attention.
#pragma once

#include "elementwise.h"
#include "panels.h"

namespace paddle_kernels::engine {

class Linear : public Node {
 public:
  explicit Linear(Reader& reader) : epilogue_(reader.ReadEpilogue()), panels_(Pack(reader)) {}

  Tensor Lay(Plan& plan, const Tensors& inputs) const override {
    const int last = inputs[0].rank() - 1;
    const int64_t depth = panels_.depth, columns = panels_.columns;
    Shape shape = inputs[0].shape;
    Require(shape[last] == depth, "the weights take rows of ", depth,
            ", but their input has the shape ", shape);
    shape[last] = columns;
    // The rows may come in any order, if the results keep it.
    const Order order = WithInnermost(OrderOf(inputs[0]), last);
    const Tensor x = Arrange(plan, inputs[0], order);
    const Blocking blocks(plan, 1, shape.count(0, last), columns, depth);
    const auto lay = [&](const Tensor& out, std::optional<Tensor> residual, Epilogue epilogue) {
      plan.Add(out, {x, residual}, [=](const Run& run) {
        run.Share(blocks.count(), blocks.work, [&](int64_t index, float*) {
          const Blocking::Task task = blocks[index];
          const int64_t corner = task.row * columns;
          run.tiles.multiply({run[x] + task.row * depth, nullptr, depth, task.rows, kOneRun, 1,
                              depth, panels_.weights(task.begin), panels_.bias(),
                              residual ? run[residual] + corner : nullptr, run[out] + corner,
                              columns, task.begin, task.end, epilogue});
        });
      });
    };
    return WithResidual(plan, shape, order, Optional(inputs, 1), epilogue_, lay);
  }

 private:
  static Panels Pack(Reader& reader) {
    const bool transposed = reader.Int();
    const Floats weights = reader.Array(), scale = reader.Array(), bias = reader.Array();
    const int64_t columns = bias.count, depth = weights.count / columns;
    std::vector<int64_t> rows;
    for (int64_t k = 0; k < depth; ++k) rows.push_back(transposed ? k : k * columns);
    return Panels(weights.data, rows, columns, [&](int64_t n) {
      return Panels::Column{transposed ? n * depth : n, scale[n], bias[n]};
    });
  }

  Epilogue epilogue_;
  Panels panels_;
};

class Matmul : public Node {
 public:
  explicit Matmul(Reader& reader) : Matmul(reader.ReadEpilogue()) {}
  explicit Matmul(const Epilogue& epilogue) : epilogue_(epilogue) {}

  Tensor Lay(Plan& plan, const Tensors& inputs) const override {
    Tensor x = inputs[0];
    const Tensor& y = inputs[1];
    const int64_t rows = x.shape[x.rank() - 2], depth = x.shape.back(), columns = y.shape.back();
    Require(y.shape[y.rank() - 2] == depth, "matrices of the shapes ", x.shape, " and ", y.shape,
            " cannot be multiplied");
    if (depth > 1 && x.strides.back() != 1) x = CopyOf(plan, x, RowMajor(x.rank()));
    const Shape batch = BroadcastShape(BatchOf(x), BatchOf(y));
    const int axes = batch.rank();
    const Tensor left = Repeated(x, Extended(batch, rows, depth));
    // Each matrix's last row is its bias, which is zero.
    const int64_t padded = PaddedColumns(columns);
    const Tensor right = Repeated(Pack(plan, y, padded), Extended(batch, depth + 1, padded));

    const Blocking blocks(plan, batch.count(), rows, columns, depth);
    const auto lay = [&](const Tensor& out, std::optional<Tensor> residual, Epilogue epilogue) {
      plan.Add(out, {left, right, residual}, [=](const Run& run) {
        run.Share(blocks.count(), blocks.work, [&](int64_t index, float*) {
          const Blocking::Task task = blocks[index];
          const int64_t corner = (task.product * rows + task.row) * columns;
          const int64_t pitch = left.strides[axes];
          const float* panels = run[right] + OffsetOf(right, axes, task.product);
          run.tiles.multiply({run[left] + OffsetOf(left, axes, task.product) + task.row * pitch,
                              nullptr, pitch, task.rows, kOneRun, 1, depth,
                              panels + task.begin * depth, panels + padded * depth,
                              residual ? run[residual] + corner : nullptr, run[out] + corner,
                              columns, task.begin, task.end, epilogue});
        });
      });
    };
    return WithResidual(plan, Extended(batch, rows, columns), RowMajor(axes + 2),
                        Optional(inputs, 2), epilogue_, lay);
  }

 private:
  static Shape BatchOf(const Tensor& x) { return {x.shape.begin(), x.shape.end() - 2}; }

  static Shape Extended(Shape batch, int64_t rows, int64_t columns) {
    batch.push_back(rows), batch.push_back(columns);
    return batch;
  }

  static Tensor Pack(Plan& plan, const Tensor& y, int64_t padded) {
    const int axes = y.rank() - 2;
    const int64_t depth = y.shape[axes], columns = y.shape.back();
    const Tensor packed =
        plan.Allocate(Extended(BatchOf(y), depth + 1, padded), RowMajor(y.rank()));
    std::vector<std::pair<int64_t, int64_t>> panels;
    ForPanels(columns, [&](int64_t first, int64_t width) { panels.emplace_back(first, width); });
    plan.Add(packed, {y}, [=](const Run& run) {
      const int64_t each = panels.size(), work = packed.count() * kWorkPerElement;
      run.Share(y.shape.count(0, axes) * each, work, [&](int64_t index, float*) {
        const auto [first, width] = panels[index % each];
        float* matrix = run[packed] + index / each * (depth + 1) * padded;
        std::fill_n(matrix + depth * padded + first, width, 0.f);
        const Block panel{matrix + first * depth, width, depth, std::min(width, columns - first)};
        // The spare lanes are never stored, but a stray denormal in one would be slow.
        if (panel.columns < width) std::fill_n(panel.data, depth * width, 0.f);
        const float* from = run[y] + OffsetOf(y, axes, index / each) + first * y.strides.back();
        if (depth > 0) run.tiles.copy(from, y.strides[axes], y.strides.back(), panel, 1);
      });
    });
    return packed;
  }

  Epilogue epilogue_;
};

}  // namespace paddle_kernels::engine
