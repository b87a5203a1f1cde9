// Constants, transposes, slices and splits, which are views, and concat, which copies.
#pragma once

#include <numeric>

#include "../node.h"

namespace paddle_kernels::engine {

class Constant : public Node {
 public:
  explicit Constant(Reader& reader) : shape_(reader.Sizes()), values_(reader.Array().copy()) {}

  Tensor Lay(Plan& plan, const Tensors&) const override {
    return plan.Constant(values_.data(), shape_);
  }

 private:
  Shape shape_;
  std::vector<float> values_;
};

class Transpose : public Node {
 public:
  explicit Transpose(Reader& reader) : order_(reader.Sizes()) {}

  Tensor Lay(Plan&, const Tensors& inputs) const override { return Transposed(inputs[0], order_); }

 private:
  Order order_;
};

class Slice : public Node {
 public:
  explicit Slice(Reader& reader) : axis_(reader.Int()), start_(reader), end_(reader) {}

  Tensor Lay(Plan&, const Tensors& inputs) const override {
    const int64_t size = inputs[0].shape[axis_];
    const auto place = [&](const Size& bound) {
      const int64_t value = bound.Of(inputs);
      return std::clamp<int64_t>(value < 0 ? value + size : value, 0, size);
    };
    const int64_t start = place(start_);
    return Sliced(inputs[0], axis_, start, std::max<int64_t>(place(end_) - start, 0));
  }

 private:
  int axis_;
  Size start_, end_;
};

// One of the parts of a split. Sections of -1 share what the others leave.
class SplitPart : public Node {
 public:
  explicit SplitPart(Reader& reader)
      : axis_(reader.Int()), index_(reader.Int()), sections_(reader.List()) {}

  Tensor Lay(Plan&, const Tensors& inputs) const override {
    std::vector<int64_t> sizes = sections_;
    const int64_t open = std::count(sizes.begin(), sizes.end(), -1);
    const int64_t left = inputs[0].shape[axis_] - std::reduce(sizes.begin(), sizes.end()) - open;
    Require(open ? left >= 0 && left % open == 0 : left == 0, "axis ", axis_, " of the shape ",
            inputs[0].shape, " cannot be split into the model's parts");
    if (open) std::replace(sizes.begin(), sizes.end(), int64_t{-1}, left / open);
    const int64_t start = std::reduce(sizes.begin(), sizes.begin() + index_);
    return Sliced(inputs[0], axis_, start, sizes[index_]);
  }

 private:
  int axis_, index_;
  std::vector<int64_t> sections_;
};

class Concat : public Node {
 public:
  explicit Concat(Reader& reader) : axis_(reader.Int()) {}

  Tensor Lay(Plan& plan, const Tensors& inputs) const override {
    Shape shape = inputs[0].shape;
    shape[axis_] = 0;
    Order order = RowMajor(shape.rank());
    for (const Tensor& x : inputs) {
      Shape others = x.shape;
      others[axis_] = shape[axis_];
      Require(others == shape, "the shapes ", inputs[0].shape, " and ", x.shape,
              " cannot be joined along axis ", axis_);
      shape[axis_] += x.shape[axis_];
      if (!IsDense(x, order)) order = OrderOf(x);
    }
    const Tensor out = plan.Allocate(shape, order);
    int64_t start = 0;
    for (const Tensor& x : inputs) {
      Copy(plan, x, Sliced(out, axis_, start, x.shape[axis_]));
      start += x.shape[axis_];
    }
    return out;
  }

 private:
  int axis_;
};

}  // namespace paddle_kernels::engine
