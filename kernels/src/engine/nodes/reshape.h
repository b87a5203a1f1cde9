// A reshape is a view wherever the axes that it joins lie one inside the other.
#pragma once

#include "../node.h"

namespace paddle_kernels::engine {

class Reshape : public Node {
 public:
  explicit Reshape(Reader& reader) {
    for (int64_t left = reader.Int(); left > 0; --left) sizes_.emplace_back(reader);
  }

  Tensor Lay(Plan& plan, const Tensors& inputs) const override {
    Tensor x = inputs[0];
    const Shape shape = Resolve(inputs);
    Tensor out{x.buffer, x.offset, shape, DenseStrides(shape, RowMajor(shape.rank()))};
    if (x.count() <= 1) return out;

    std::vector<Group> groups = Match(x, shape);
    if (!std::all_of(groups.begin(), groups.end(), [&](auto& group) { return IsEven(x, group); })) {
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

  // As in Paddle, -1 stands for what is left, and 0 for the input's size unless that is empty.
  Shape Resolve(const Tensors& inputs) const {
    const Shape& old = inputs[0].shape;
    Shape shape;
    for (const Size& size : sizes_) {
      const int64_t value = size.Of(inputs);
      const bool copies = value == 0 && old.count() > 0 && shape.rank() < old.rank();
      shape.push_back(copies ? old[shape.rank()] : value);
    }
    const Shape asked = shape;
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

  static bool IsEven(const Tensor& x, const Group& group) {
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

}  // namespace paddle_kernels::engine
