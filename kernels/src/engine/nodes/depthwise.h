// A convolution with one filter for each channel.
#pragma once

#include "panels.h"
#include "window.h"

namespace paddle_kernels::engine {

class DepthwiseConvolution : public SingleOutputNode {
 public:
  explicit DepthwiseConvolution(const Field& node)
      : filter_(Filter::Read(node)),
        weights_(node.Shared<Storage>([&] { return Pack(Weights::Read(node)); })),
        bias_(PackBias(Weights::Read(node))) {}
  DepthwiseConvolution(const Filter& filter, const Weights& weights)
      : filter_(filter),
        weights_(std::make_shared<Storage>(Pack(weights))),
        bias_(PackBias(weights)) {}

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    filter_.Check(inputs[0]);
    const Tensor x = Arrange(plan, inputs[0], ChannelsLast());
    const Axis height = filter_.height.Over(x.shape[2]), width = filter_.width.Over(x.shape[3]);
    const int64_t images = x.shape[0], channels = x.shape[1];
    const Tensor out =
        plan.Allocate({images, channels, height.out, width.out}, ChannelsLast(), x.type);
    plan.Add(out, {x}, [=](const Run& run) {
      const int64_t work = out.count() * (filter_.taps() + kWorkPerElement);
      run.Share(images * height.out, work, [&](int64_t index, char*) {
        const int64_t image = index / height.out, row = index % height.out;
        run.loops->depthwise(
            {run[x] + image * x.strides[0], weights_->data(), bias_.data(),
             run[out] + image * out.strides[0], channels, height, width, filter_.epilogue},
            row, row + 1);
      });
    });
    return out;
  }

 private:
  // The loop takes [height, width, channels].
  Storage Pack(const Weights& weights) const {
    std::vector<float> packed(filter_.taps() * filter_.in_channels);
    float* to = packed.data();
    for (int64_t tap = 0; tap < filter_.taps(); ++tap) {
      const float* from =
          static_cast<const float*>(weights.values.data) + filter_.TapOffset(weights.values, tap);
      for (int64_t channel = 0; channel < filter_.in_channels; ++channel) {
        const float scale = weights.scale ? weights.scale[channel] : 1;
        *to++ = from[channel * weights.values.strides[0]] * scale;
      }
    }
    return weights.Converted(packed);
  }

  Storage PackBias(const Weights& weights) const {
    return weights.PackedBias(filter_.in_channels, [](int64_t n) { return n; });
  }

  Filter filter_;
  std::shared_ptr<const Storage> weights_;
  Storage bias_;
};
REGISTER_NODE(DepthwiseConvolution);

}  // namespace paddle_kernels::engine
