#include "eager.h"

#include "nodes/convolution.h"
#include "nodes/matmul.h"

namespace paddle_kernels::engine {
namespace {

void RunOnce(Plan& plan, const Node& node, const Tensors& inputs, float* out) {
  AddOutput(plan, node.Lay(plan, inputs));
  plan.PlaceBuffers();
  plan.Execute(nullptr, &out, nullptr);
}

Tensor Matrices(Plan& plan, const float* data, const Shape& shape, bool transpose) {
  Order order = RowMajor(shape.rank());
  if (transpose) order = WithInnermost(order, shape.rank() - 2);
  return Transposed(plan.Constant(data, shape), order);
}

Window WindowOf(const Axis& axis) {
  Window window{axis.kernel, axis.stride, axis.dilation, axis.pad, 0, false};
  window.after = (axis.out - 1) * axis.stride + window.span() - axis.pad - axis.in;
  return window;
}

}  // namespace

bool MultiplyMatrices(const float* x, const Shape& x_shape, bool transpose_x, const float* y,
                      const Shape& y_shape, bool transpose_y, float* out, int threads) try {
  Plan plan(std::clamp(threads, 1, kMostThreads));
  RunOnce(plan, Matmul(kNoEpilogue),
          {Matrices(plan, x, x_shape, transpose_x), Matrices(plan, y, y_shape, transpose_y)}, out);
  return true;
} catch (const std::exception&) {
  return false;
}

bool Convolve(const float* x, const float* filter, float* out, const Convolution& layer,
              int threads) try {
  const int64_t channels = layer.out_channels;
  const std::vector<float> ones(channels, 1), zeros(channels);
  const DenseConvolution node({layer.in_channels, channels, layer.groups, WindowOf(layer.height),
                               WindowOf(layer.width), kNoEpilogue},
                              {{filter, 0}, {ones.data(), channels}, {zeros.data(), channels}});
  Plan plan(std::clamp(threads, 1, kMostThreads));
  const Shape shape{layer.batch, layer.in_channels, layer.height.in, layer.width.in};
  RunOnce(plan, node, {plan.Constant(x, shape)}, out);
  return true;
} catch (const std::exception&) {
  return false;
}

}  // namespace paddle_kernels::engine
