// A reshape is a view wherever the axes that it joins are contiguous in memory.
#pragma once

#include "../node.h"

namespace paddle_kernels::engine {

// The new shape is the second input, if there is one. Otherwise each of the field "sizes" is a
// factor times some of x's own sizes.
class Reshape : public SingleOutputNode {
 public:
  explicit Reshape(const Field& node) {
    for (const Field& size : node["sizes"].items()) {
      sizes_.push_back({size["factor"].integer(), size["axes"].shape()});
    }
  }

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    Tensor x = inputs[0];
    const Shape shape =
        Resolve(x.shape, inputs.size() > 1 ? plan.Integers(inputs[1]) : From(x.shape));
    Require(shape.rank() == static_cast<int>(sizes_.size()), "the model has no shape like ", shape);
    Require(inputs.size() > 1 || !SqueezesLongAxis(x.shape), "an axis of ", x.shape,
            " cannot be squeezed");
    Tensor out{x.buffer, x.type, x.offset, shape, DenseStrides(shape, RowMajor(shape.rank()))};
    if (x.count() <= 1) return out;

    std::vector<Group> groups = Match(x, shape);
    if (!std::all_of(groups.begin(), groups.end(),
                     [&](auto& group) { return IsContiguous(x, group); })) {
      // The groups keep their order in memory, so a shuffle of channels stays channels last.
      std::stable_sort(groups.begin(), groups.end(), [&](const Group& a, const Group& b) {
        return LeastStride(x, a) > LeastStride(x, b);
      });
      Order order = RowMajor(x.rank());
      for (const Group& group : groups) {
        for (const int64_t axis : group.from) order = WithInnermost(order, axis);
      }
      x = CopyOf(plan, x, order);
      out.buffer = x.buffer, out.offset = 0;
    }
    for (const Group& group : groups) {
      int64_t stride = x.strides[group.from.back()];
      for (int i = group.to.rank() - 1; i >= 0; stride *= shape[group.to[i--]]) {
        out.strides[group.to[i]] = stride;
      }
    }
    return out;
  }

 private:
  // Old and new axes that hold the same elements. Those of the size 1 belong to no group.
  struct Group {
    Shape from, to;
  };

  struct Size {
    int64_t factor;
    Shape axes;
  };

  Shape From(const Shape& old) const {
    Shape shape;
    for (const Size& size : sizes_) {
      shape.push_back(size.factor);
      for (const int64_t axis : size.axes) shape[shape.rank() - 1] *= old[axis];
    }
    return shape;
  }

  // In an empty tensor, the number of elements would not show this.
  bool SqueezesLongAxis(Shape old) const {
    for (const Size& size : sizes_) {
      if (size.factor != 1) return false;
      for (const int64_t axis : size.axes) old[axis] = 1;
    }
    return old.count() != 1;
  }

  // As in Paddle, -1 stands for what is left, and 0 for the input's size unless that is empty.
  static Shape Resolve(const Shape& old, const Shape& asked) {
    Shape shape = asked;
    for (int axis = 0; axis < std::min(shape.rank(), old.rank()); ++axis) {
      if (shape[axis] == 0 && old.count() > 0) shape[axis] = old[axis];
    }
    const auto without_zeros = [](const Shape& sizes) {
      double product = 1;
      for (const int64_t size : sizes) product *= std::max<int64_t>(size, 1);
      return product;
    };
    if (int64_t* rest = std::find(shape.begin(), shape.end(), -1); rest != shape.end()) {
      *rest = (shape.count() == 0 ? without_zeros(old) : old.count()) / without_zeros(shape);
    }
    const bool fits = shape.count() == old.count() &&
                      (old.count() == 0 || without_zeros(shape) == without_zeros(old));
    Require(fits && std::none_of(shape.begin(), shape.end(), [](int64_t n) { return n < 0; }),
            "a tensor of the shape ", old, " cannot be reshaped to ", asked);
    return shape;
  }

  static std::vector<Group> Match(const Tensor& x, const Shape& shape) {
    std::vector<Group> groups;
    for (int64_t from = 0, to = 0, old_count = 1, new_count = 1;
         new_count < x.count() || old_count < x.count();) {
      if (old_count <= new_count) {
        while (x.shape[from] == 1) ++from;
        if (old_count == new_count) groups.emplace_back();
        groups.back().from.push_back(from);
        old_count *= x.shape[from++];
      } else {
        while (shape[to] == 1) ++to;
        groups.back().to.push_back(to);
        new_count *= shape[to++];
      }
    }
    return groups;
  }

  static bool IsContiguous(const Tensor& x, const Group& group) {
    return std::equal(group.from.begin() + 1, group.from.end(), group.from.begin(),
                      [&](int64_t inner, int64_t outer) {
                        return x.strides[outer] == x.strides[inner] * x.shape[inner];
                      });
  }

  static int64_t LeastStride(const Tensor& x, const Group& group) {
    int64_t least = INT64_MAX;
    for (const int64_t axis : group.from) least = std::min(least, x.strides[axis]);
    return least;
  }

  std::vector<Size> sizes_;
};
REGISTER_NODE(Reshape);

}  // namespace paddle_kernels::engine
