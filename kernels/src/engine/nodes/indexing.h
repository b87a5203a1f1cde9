// Nodes for shapes, indices and masks. Their tensors are mostly small, so plain loops serve.
#pragma once

#include <numeric>

#include "elementwise.h"

namespace paddle_kernels::engine {

class ShapeOf : public SingleOutputNode {
 public:
  explicit ShapeOf(const Field&) {}

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    return plan.CopyOfConstant(inputs[0].shape.begin(), {inputs[0].rank()}, Type::kInt64);
  }
};
REGISTER_NODE(ShapeOf);

// The input holds the start, the end and the step.
class Range : public SingleOutputNode {
 public:
  explicit Range(const Field&) {}

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    const Shape bounds = plan.Integers(inputs[0]);
    const int64_t start = bounds[0], step = bounds[2];
    Require(step > 0 && bounds[1] >= start, "the range ", bounds, " does not rise");
    const Tensor out = plan.Allocate({DivideUp(bounds[1] - start, step)}, {0}, Type::kInt64);
    plan.Add(out, {}, [=](const Run& run) {
      int64_t* to = run[out];
      for (int64_t i = 0; i < out.count(); ++i) to[i] = start + i * step;
    });
    return out;
  }
};
REGISTER_NODE(Range);

inline Tensor BroadcastOutput(Plan& plan, const Tensors& inputs, Type type) {
  const Shape shape = BroadcastShape(inputs);
  return plan.Allocate(shape, OrderFor(shape, inputs), type);
}

class Cast : public SingleOutputNode {
 public:
  explicit Cast(const Field& node) : type_(node["type"].type()) {}

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    if (HasVectorLoops(inputs[0].type) && HasVectorLoops(type_))
      return Converted(plan, inputs[0], type_);
    const Tensor out = BroadcastOutput(plan, inputs, type_);
    WithType(inputs[0].type, [&](auto from) {
      WithType(type_, [&](auto to) {
        MapElements<decltype(to), decltype(from)>(plan, out, inputs, [](auto x) { return x; });
      });
    });
    return out;
  }

 private:
  Type type_;
};
REGISTER_NODE(Cast);

// Gives one of the field "results", for x below y, equal to it, above it, or unordered.
class Compare : public SingleOutputNode {
 public:
  explicit Compare(const Field& node) : results_(node["results"].shape()) {}

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    const Tensor out = BroadcastOutput(plan, inputs, Type::kBool);
    WithType(inputs[0].type, [&](auto zero) {
      using T = decltype(zero);
      MapElements<bool, T, T>(plan, out, inputs, [results = results_](T x, T y) {
        return results[x < y ? 0 : x == y ? 1 : x > y ? 2 : 3];
      });
    });
    return out;
  }

 private:
  Shape results_;
};
REGISTER_NODE(Compare);

class Where : public SingleOutputNode {
 public:
  explicit Where(const Field&) {}

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    const Tensor out = BroadcastOutput(plan, inputs, inputs[1].type);
    WithType(out.type, [&](auto zero) {
      using T = decltype(zero);
      MapElements<T, bool, T, T>(plan, out, inputs,
                                 [](bool is_x, T x, T y) { return is_x ? x : y; });
    });
    return out;
  }
};
REGISTER_NODE(Where);

// Throws unless `holds` is true of each of x's integers. Tasks cannot throw, so this is a step of
// its own. It gives x, dense and row-major.
template <class F>
Tensor Checked(Plan& plan, const Tensor& x, const F& holds, const char* fault) {
  const Tensor dense = Arrange(plan, x, RowMajor(x.rank()));
  plan.Add(dense, {}, [=](const Run& run) {
    const int64_t* first = run[dense];
    Require(std::all_of(first, first + dense.count(), holds), fault);
  });
  return dense;
}

// On int64, to which the narrower types are cast. Division rounds down, and sums wrap around.
class IntegerArithmetic : public SingleOutputNode {
 public:
  explicit IntegerArithmetic(const Field& node)
      : divides_(node["op"].text() == "floor_divide" || node["op"].text() == "remainder"),
        op_(node["op"].choice<Op>({
            {"add", [](int64_t x, int64_t y) -> int64_t { return uint64_t(x) + y; }},
            {"subtract", [](int64_t x, int64_t y) -> int64_t { return uint64_t(x) - y; }},
            {"multiply", [](int64_t x, int64_t y) -> int64_t { return uint64_t(x) * y; }},
            {"floor_divide", [](int64_t x, int64_t y) { return x / y - (x % y < 0); }},
            {"remainder", [](int64_t x, int64_t y) { return x % y + (x % y < 0) * y; }},
            {"maximum", [](int64_t x, int64_t y) { return std::max(x, y); }},
            {"minimum", [](int64_t x, int64_t y) { return std::min(x, y); }},
        })) {}

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    const auto is_positive = [](int64_t y) { return y > 0; };
    const Tensor y =
        divides_ ? Checked(plan, inputs[1], is_positive, "a divisor is not positive") : inputs[1];
    const Tensor out = BroadcastOutput(plan, inputs, Type::kInt64);
    MapElements<int64_t, int64_t, int64_t>(plan, out, {inputs[0], y}, op_);
    return out;
  }

 private:
  using Op = int64_t (*)(int64_t, int64_t);

  bool divides_;
  Op op_;
};
REGISTER_NODE(IntegerArithmetic);

// Picks along one axis of x by the int64 indices in the second input, whose axes replace that one.
class Gather : public SingleOutputNode {
 public:
  explicit Gather(const Field& node) : axis_(node["axis"].integer()) {}

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    const Tensor x = Arrange(plan, inputs[0], RowMajor(inputs[0].rank()));
    const int64_t size = x.shape[axis_], inner = x.shape.count(axis_ + 1);
    const auto is_inside = [size](int64_t index) { return index >= 0 && index < size; };
    const Tensor indices = Checked(plan, inputs[1], is_inside, "an index is out of range");
    Shape shape(x.shape.begin(), x.shape.begin() + axis_);
    for (const int64_t length : indices.shape) shape.push_back(length);
    for (int axis = axis_ + 1; axis < x.rank(); ++axis) shape.push_back(x.shape[axis]);
    const Tensor out = plan.Allocate(shape, RowMajor(shape.rank()), x.type);
    plan.Add(out, {x, indices}, [=](const Run& run) {
      const int64_t *index = run[indices], count = indices.count();
      ShareRows(run, out.count() / inner, inner, [&](int64_t first, int64_t rows) {
        for (int64_t row = first; row < first + rows; ++row) {
          std::memcpy(run[out] + row * inner,
                      run[x] + (row / count * size + index[row % count]) * inner,
                      inner * SizeOf(x.type));
        }
      });
    });
    return out;
  }

 private:
  int axis_;
};
REGISTER_NODE(Gather);

}  // namespace paddle_kernels::engine
