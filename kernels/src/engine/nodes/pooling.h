// Maximum and average pooling, with fixed or adaptive windows.
#pragma once

#include "window.h"

namespace paddle_kernels::engine {

class Pool : public SingleOutputNode {
 public:
  // An adaptive window's `kernel` is the size of the output.
  Pool(Pooling kind, bool adaptive, bool round_up, const Window& height, const Window& width)
      : kind_(kind), adaptive_(adaptive), round_up_(round_up), height_(height), width_(width) {}
  explicit Pool(const Field& node)
      : Pool(node["pooling"].choice<Pooling>({{"max", kMax},
                                              {"average with padding", kAverageWithPadding},
                                              {"average", kAverageWithoutPadding}}),
             node["adaptive"].flag(), node["round_up"].flag(), Window::Read(node["height"]),
             Window::Read(node["width"])) {}

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    const Tensor x = Arrange(plan, inputs[0], ChannelsLast());
    const Spans rows = SpansOf(height_, x.shape[2]), columns = SpansOf(width_, x.shape[3]);
    const int64_t channels = x.shape[1], height = rows.size(), width = columns.size();
    const Tensor out = plan.Allocate({x.shape[0], channels, height, width}, ChannelsLast(), x.type);
    plan.Add(out, {x}, [=](const Run& run) {
      run.Share(x.shape[0] * height, x.count() * kWorkPerElement, [&](int64_t line, char*) {
        const Span& row = rows[line % height];
        const Address from = run[x] + line / height * x.strides[0] + row.first * x.strides[2];
        Address to = run[out] + line * out.strides[2];
        for (const Span& column : columns) {
          const Patch patch{from + column.first * channels, x.strides[2], channels, row.count,
                            column.count};
          if (kind_ == kMax) {
            run.loops->largest(patch, to, channels);
          } else {
            run.loops->average(patch, row.divisor * column.divisor, to, channels);
          }
          to = to + channels;
        }
      });
    });
    return out;
  }

 private:
  struct Span {
    int64_t first, count, divisor;
  };
  using Spans = std::vector<Span>;

  Spans SpansOf(const Window& window, int64_t in) const {
    Spans spans;
    if (adaptive_) {
      Require(in > 0, "an empty image cannot be pooled");
      for (int64_t i = 0, out = window.kernel; i < out; ++i) {
        const int64_t first = i * in / out, count = DivideUp((i + 1) * in, out) - first;
        spans.push_back({first, count, count});
      }
      return spans;
    }
    const Axis axis = window.Over(in, round_up_);
    Require(in > 0 || axis.out == 0, "an empty image cannot be pooled");
    for (int64_t i = 0; i < axis.out; ++i) {
      const int64_t start = i * axis.stride - axis.pad;
      const int64_t end = std::min(start + axis.kernel, in + axis.pad);
      const int64_t first = std::max<int64_t>(start, 0), count = std::min(end, in) - first;
      spans.push_back({first, count, kind_ == kAverageWithPadding ? end - start : count});
    }
    return spans;
  }

  Pooling kind_;
  bool adaptive_, round_up_;
  Window height_, width_;
};
REGISTER_NODE(Pool);

}  // namespace paddle_kernels::engine
