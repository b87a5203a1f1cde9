// A convolution with one filter for each channel.
#pragma once

#include "window.h"

namespace paddle_kernels::engine {

class DepthwiseConvolution : public Node {
 public:
  explicit DepthwiseConvolution(Reader& reader) : filter_(Filter::Read(reader)) {
    const auto values = Filter::Values::Read(reader);
    bias_ = values.bias.copy();
    for (int64_t tap = 0, taps = filter_.taps(); tap < taps; ++tap) {
      for (int64_t channel = 0; channel < filter_.in_channels; ++channel) {
        weights_.push_back(values.weights[channel * taps + tap] * values.scale[channel]);
      }
    }
  }

  Tensor Lay(Plan& plan, const Tensors& inputs) const override {
    filter_.Check(inputs[0]);
    const Tensor x = Arrange(plan, inputs[0], ChannelsLast());
    const Axis height = filter_.height.Over(x.shape[2]), width = filter_.width.Over(x.shape[3]);
    const int64_t images = x.shape[0], channels = x.shape[1];
    const Tensor out = plan.Allocate({images, channels, height.out, width.out}, ChannelsLast());
    plan.Add(out, {x}, [=](const Run& run) {
      const int64_t work = out.count() * (filter_.taps() + kWorkPerElement);
      run.Share(images * height.out, work, [&](int64_t index, float*) {
        const int64_t image = index / height.out, row = index % height.out;
        run.tiles.depthwise(
            {run[x] + image * x.strides[0], weights_.data(), bias_.data(),
             run[out] + image * out.strides[0], channels, height, width, filter_.epilogue},
            row, row + 1);
      });
    });
    return out;
  }

 private:
  Filter filter_;
  std::vector<float> weights_, bias_;
};

}  // namespace paddle_kernels::engine
