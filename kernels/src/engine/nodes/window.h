// How a filter or a pooling window slides along the height or the width.
#pragma once

#include "../node.h"

namespace paddle_kernels::engine {

struct Window {
  int64_t kernel, stride, dilation, before, after;
  // Paddle's "SAME": pad so that the output's size is the input's over the stride.
  bool same;

  static Window Read(const Field& fields) {
    return {fields["kernel"].integer(), fields["stride"].integer(), fields["dilation"].integer(),
            fields["before"].integer(), fields["after"].integer(),  fields["same"].flag()};
  }

  int64_t span() const { return (kernel - 1) * dilation + 1; }

  Axis Over(int64_t in, bool round_up = false) const {
    const int64_t padding =
        same ? std::max<int64_t>((in - 1) / stride * stride + kernel - in, 0) : before + after;
    // The division truncates, as Paddle's does, so a window may stick out of a small input.
    const int64_t out = (in + padding - span() + (round_up ? stride - 1 : 0)) / stride + 1;
    Require(out >= (in > 0), "an image that is ", in, " across is too small for a window of ",
            span());
    return {in, out, kernel, stride, same ? padding / 2 : before, dilation};
  }
};

// The settings that every kind of convolution has.
struct Filter {
  int64_t in_channels, out_channels, groups;
  Window height, width;
  Epilogue epilogue;

  static Filter Read(const Field& node) {
    return {node["in_channels"].integer(), node["out_channels"].integer(), node["groups"].integer(),
            Window::Read(node["height"]),  Window::Read(node["width"]),    ReadEpilogue(node)};
  }

  int64_t taps() const { return height.kernel * width.kernel; }

  // The offset of a tap within one plane of the model's weights.
  int64_t TapOffset(const Array& weights, int64_t tap) const {
    return tap / width.kernel * weights.strides[2] + tap % width.kernel * weights.strides[3];
  }

  void Check(const Tensor& x) const {
    Require(x.shape[1] == in_channels, "the filter takes ", in_channels,
            " channels, but its input has the shape ", x.shape);
  }
};

}  // namespace paddle_kernels::engine
