// Nodes that move elements and compute none. All but Concat and Pad are views.
#pragma once

#include <numeric>

#include "../node.h"

namespace paddle_kernels::engine {

// Its array is dense. The field "order" transposes it, so that all views share one copy.
class Constant : public SingleOutputNode {
 public:
  explicit Constant(const Field& node)
      : source_(node["values"].array()),
        order_(node["order"].shape()),
        values_(node.Shared<Storage>([&] { return CopyInPieces(source_); })) {}

  Tensor PlanOutput(Plan& plan, const Tensors&) const override {
    return Transposed(plan.Constant(values_->data(), source_.shape, source_.type), order_);
  }

 private:
  // A large table is never resident twice.
  static Storage CopyInPieces(const Array& source) {
    constexpr int64_t kPieceBytes = 2 << 20;
    Storage copy(source.shape.count(), source.type);
    char* to = copy.data();
    for (int64_t done = 0, size = source.shape.count() * SizeOf(source.type); done < size;
         done += kPieceBytes) {
      std::memcpy(to + done, static_cast<const char*>(source.data) + done,
                  std::min(kPieceBytes, size - done));
      source.Release();
    }
    return copy;
  }

  Array source_;
  Order order_;
  std::shared_ptr<const Storage> values_;
};
REGISTER_NODE(Constant);

class Transpose : public SingleOutputNode {
 public:
  explicit Transpose(const Field& node) : order_(node["order"].shape()) {}

  Tensor PlanOutput(Plan&, const Tensors& inputs) const override {
    return Transposed(inputs[0], order_);
  }

 private:
  Order order_;
};
REGISTER_NODE(Transpose);

// Repeats x to fill the shape in the second input, where -1 keeps x's own size.
class Expand : public SingleOutputNode {
 public:
  explicit Expand(const Field& node) : rank_(node["rank"].integer()) {}

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    const Tensor& x = inputs[0];
    Shape shape = plan.Integers(inputs[1]);
    bool fits = shape.rank() == rank_;
    for (int axis = 0, own = x.rank() - rank_; fits && axis < rank_; ++axis, ++own) {
      if (shape[axis] == -1 && own >= 0) shape[axis] = x.shape[own];
      fits = shape[axis] >= 0 && (own < 0 || x.shape[own] == 1 || x.shape[own] == shape[axis]);
    }
    Require(fits, "a tensor of the shape ", x.shape, " cannot be expanded to ", shape);
    Plan::CheckSize(shape);
    return Repeated(x, shape);
  }

 private:
  int rank_;
};
REGISTER_NODE(Expand);

// The second and third inputs hold a start and an end for each of the axes.
class Slice : public SingleOutputNode {
 public:
  explicit Slice(const Field& node) : axes_(node["axes"].shape()), steps_(node["steps"].shape()) {}

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    const Shape starts = plan.Integers(inputs[1]), ends = plan.Integers(inputs[2]);
    Require(starts.rank() == axes_.rank() && ends.rank() == axes_.rank(), "a bound is missing");
    Tensor x = inputs[0];
    for (int i = 0; i < axes_.rank(); ++i) {
      const int64_t size = x.shape[axes_[i]];
      // An index of -1 that is computed at run time becomes these bounds, which Paddle may take
      // for the last element.
      Require(starts[i] != -1 || ends[i] != 0, "a slice runs from -1 to 0");
      const auto place = [&](int64_t bound) {
        return std::clamp<int64_t>(bound < 0 ? bound + size : bound, 0, size);
      };
      const int64_t start = place(starts[i]), span = std::max<int64_t>(place(ends[i]) - start, 0);
      x = Sliced(x, axes_[i], start, DivideUp(span, steps_[i]), steps_[i]);
    }
    return x;
  }

 private:
  Shape axes_, steps_;
};
REGISTER_NODE(Slice);

// Sections of -1 share equally what the others leave.
class Split : public Node {
 public:
  explicit Split(const Field& node)
      : axis_(node["axis"].integer()), sections_(node["sections"].integers()) {}

  Tensors PlanOutputs(Plan&, const Tensors& inputs) const override {
    const Tensor& x = inputs[0];
    const int64_t open = std::count(sections_.begin(), sections_.end(), -1);
    const int64_t left = x.shape[axis_] - std::reduce(sections_.begin(), sections_.end()) - open;
    Require(open ? left >= 0 && left % open == 0 : left == 0, "axis ", axis_, " of the shape ",
            x.shape, " cannot be split into the model's parts");
    Tensors parts;
    int64_t start = 0;
    for (const int64_t section : sections_) {
      parts.push_back(Sliced(x, axis_, start, section < 0 ? left / open : section));
      start += parts.back().shape[axis_];
    }
    return parts;
  }

 private:
  int axis_;
  std::vector<int64_t> sections_;
};
REGISTER_NODE(Split);

class Concat : public SingleOutputNode {
 public:
  explicit Concat(const Field& node) : axis_(node["axis"].integer()) {}

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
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
    const Tensor out = plan.Allocate(shape, order, inputs[0].type);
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
REGISTER_NODE(Concat);

// In the constant mode, the second input is the value of the border. The field "order" chooses
// the result's layout, unless it is empty.
class Pad : public SingleOutputNode {
 public:
  explicit Pad(const Field& node)
      : mode_(node["mode"].choice<Mode>({{"constant", kConstant},
                                         {"reflect", kReflect},
                                         {"replicate", kReplicate},
                                         {"circular", kCircular}})),
        before_(node["before"].shape()),
        after_(node["after"].shape()),
        order_(node["order"].shape()) {}

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    const Tensor& x = inputs[0];
    Shape shape = x.shape;
    for (int axis = 0; axis < x.rank(); ++axis) shape[axis] += before_[axis] + after_[axis];
    const Tensor out = plan.Allocate(shape, order_.rank() ? order_ : OrderOf(x), x.type);
    // The part of the output with all of the first `axes` axes, and only x's part of the others.
    const auto part = [&](int axes) {
      Tensor view = out;
      for (int axis = axes; axis < x.rank(); ++axis) {
        view = Sliced(view, axis, before_[axis], x.shape[axis]);
      }
      return view;
    };
    Copy(plan, x, part(0));
    for (int axis = 0; axis < x.rank(); ++axis) {
      const int64_t size = x.shape[axis], before = before_[axis], after = after_[axis];
      const Tensor whole = part(axis + 1);
      if (mode_ == kConstant) {
        Copy(plan, inputs[1], Sliced(whole, axis, 0, before));
        Copy(plan, inputs[1], Sliced(whole, axis, before + size, after));
        continue;
      }
      const int64_t least = mode_ == kReflect ? std::max(before, after) + 1 : 1;
      Require(before + after == 0 || size >= least, "the shape ", x.shape, " is too small to pad");
      for (int64_t n = -before; n < after; ++n) {
        const int64_t i = n < 0 ? n : size + n;
        Copy(plan, Sliced(whole, axis, before + Source(i, size), 1),
             Sliced(whole, axis, before + i, 1));
      }
    }
    return out;
  }

 private:
  enum Mode { kConstant, kReflect, kReplicate, kCircular };

  // The index within x whose value the index i outside it takes.
  int64_t Source(int64_t i, int64_t size) const {
    if (mode_ == kReflect) return i < 0 ? -i : 2 * (size - 1) - i;
    return mode_ == kCircular ? (i % size + size) % size : std::clamp<int64_t>(i, 0, size - 1);
  }

  Mode mode_;
  Shape before_, after_, order_;
};
REGISTER_NODE(Pad);

}  // namespace paddle_kernels::engine
