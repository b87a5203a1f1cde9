// Fast paths for convolution and pooling.
#pragma once

#include <optional>

#include "../engine/eager.h"
#include "tensors.h"

namespace paddle_kernels {

using Ints = std::vector<int>;

// Reads Paddle's attributes for the height (0) or the width (1). Gives nothing unless they are
// sound.
template <typename Int>
std::optional<Axis> ReadAxis(int index, int64_t in, int64_t out, int64_t kernel,
                             const std::vector<Int>& strides, const std::vector<Int>& paddings,
                             const std::string& algorithm, const Ints& dilations) {
  if (strides.size() != 2 || dilations.size() != 2) return {};
  if (paddings.size() != 2 && paddings.size() != 4) return {};
  Axis axis{
      in, out, kernel, strides[index], paddings[index * paddings.size() / 2], dilations[index]};
  // No real model comes near this, and below it no product of sizes can overflow.
  constexpr int64_t kLargest = 1 << 14;
  for (const int64_t value : {axis.kernel, axis.stride, axis.dilation}) {
    if (value < 1 || value > kLargest) return {};
  }
  for (const int64_t padding : paddings) {
    if (padding < 0 || padding > kLargest) return {};
  }
  if (algorithm == "SAME") {
    axis.pad = std::max<int64_t>((in - 1) / axis.stride * axis.stride + kernel - in, 0) / 2;
    axis.dilation = 1;
  } else if (algorithm == "VALID") {
    axis.pad = 0;
  }
  return axis;
}

// Whether Paddle's im2col, or for a transposed convolution its col2im, accepts these sizes.
inline bool WindowsFit(int index, const Axis& axis, bool transposed, const Ints& paddings,
                       const std::string& algorithm) {
  const int64_t image = transposed ? axis.out : axis.in, windows = transposed ? axis.in : axis.out;
  if (algorithm == "SAME") return !transposed && windows == (image - 1) / axis.stride + 1;
  const int64_t after = algorithm == "VALID" ? 0 : paddings[(index + 1) * paddings.size() / 2 - 1];
  const int64_t room = image + axis.pad + after - (axis.kernel - 1) * axis.dilation - 1;
  return room >= 0 && windows == room / axis.stride + 1;
}

// Whether the engine is faster than Paddle's im2col. benchmarks/sweep.py finds these limits.
inline bool ConvolutionGains(const engine::Convolution& c) {
  const int64_t outs = c.out_channels / c.groups, pixels = c.height.out * c.width.out;
  const bool is_pointwise = c.height.kernel * c.width.kernel == 1;
  if (c.groups > 1 && c.groups == c.in_channels && outs == 1) return !is_pointwise;
  // Copying the windows of such short rows would take longer than the product.
  if (!is_pointwise && c.width.out < (c.width.kernel > 32 ? 16 : 4) && c.height.out > 2)
    return false;
  // With few channels or pixels, the engine uses im2col too, and beats only a slow BLAS.
  return has_own_products || (outs >= 8 && pixels >= 8);
}

inline bool TransposedConvolutionGains(const engine::Convolution& c) {
  for (const Axis& axis : {c.height, c.width}) {
    // The engine packs weights for each phase of the stride, and multiplies its padding too.
    if (axis.stride > 4 || axis.in < 4 || 2 * axis.out > 3 * axis.in * axis.stride) return false;
  }
  return has_own_products || c.out_channels / c.groups >= 8 ||
         (c.groups > 1 && c.groups == c.in_channels);
}

inline bool RunConvolution(const CPUContext& context, bool transposed, const DenseTensor& x,
                           const DenseTensor& filter, const Ints& strides, const Ints& paddings,
                           const std::string& algorithm, const Ints& dilations, int groups,
                           const std::string& format, DenseTensor* out) {
  const float *in = Image(x), *weights = Image(filter);
  if (!in || !weights || format != "NCHW" || groups < 1) return false;
  const phi::DDim &from = x.dims(), &to = out->dims(), &taps = filter.dims();
  if (to.size() != 4 || to[0] != from[0] || out->numel() >= kCountLimit) return false;
  const int64_t whole = transposed ? from[1] : to[1], grouped = transposed ? to[1] : from[1];
  if (taps[0] != whole || whole % groups != 0 || taps[1] * groups != grouped) return false;

  engine::Convolution convolution{from[0], from[1], to[1], groups, {}, {}};
  for (const int i : {0, 1}) {
    const auto axis =
        ReadAxis(i, from[2 + i], to[2 + i], taps[2 + i], strides, paddings, algorithm, dilations);
    if (!axis || !WindowsFit(i, *axis, transposed, paddings, algorithm)) return false;
    (i == 0 ? convolution.height : convolution.width) = *axis;
  }
  if (!(transposed ? TransposedConvolutionGains : ConvolutionGains)(convolution)) return false;
  float* result = Output(context, out, out->numel());
  if (!result || Overlap<float>(in, x.numel(), result, out->numel())) return false;
  const auto convolve = transposed ? engine::ConvolveTransposed : engine::Convolve;
  return convolve(in, weights, result, convolution);
}

inline bool Conv2d(const CPUContext& context, const DenseTensor& x, const DenseTensor& filter,
                   const Ints& strides, const Ints& paddings, const std::string& algorithm,
                   const Ints& dilations, int groups, const std::string& format, DenseTensor* out) {
  return RunConvolution(context, false, x, filter, strides, paddings, algorithm, dilations, groups,
                        format, out);
}

// Paddle declares this one with the groups before the dilations.
inline bool DepthwiseConv2d(const CPUContext& context, const DenseTensor& x,
                            const DenseTensor& filter, const Ints& strides, const Ints& paddings,
                            const std::string& algorithm, int groups, const Ints& dilations,
                            const std::string& format, DenseTensor* out) {
  return Conv2d(context, x, filter, strides, paddings, algorithm, dilations, groups, format, out);
}

// Paddle has already used the output's padding and size to infer the shape of `out`.
inline bool Conv2dTranspose(const CPUContext& context, const DenseTensor& x,
                            const DenseTensor& filter, const Ints& strides, const Ints& paddings,
                            const Ints& /*output_padding*/, const phi::IntArray& /*output_size*/,
                            const std::string& algorithm, int groups, const Ints& dilations,
                            const std::string& format, DenseTensor* out) {
  return RunConvolution(context, true, x, filter, strides, paddings, algorithm, dilations, groups,
                        format, out);
}

// Paddle has already used ceil_mode to infer the shape of `out`.
inline bool Pool2d(const CPUContext& context, const DenseTensor& x, const phi::IntArray& kernel,
                   const std::vector<int64_t>& strides, const std::vector<int64_t>& paddings,
                   bool /*ceil_mode*/, bool exclusive, const std::string& format,
                   const std::string& type, bool global, bool adaptive,
                   const std::string& algorithm, DenseTensor* out) {
  // On a tiny image, merely reading the attributes would cost a few percent.
  if (x.numel() < 256) return false;
  const float* in = Image(x);
  const phi::DDim &from = x.dims(), &to = out->dims();
  const bool channels_last = format == "NHWC";
  if (!in || to.size() != 4 || kernel.size() != 2 || out->numel() >= kCountLimit) return false;
  if ((!channels_last && format != "NCHW") || (type != "avg" && (type != "max" || adaptive))) {
    return false;
  }

  static const Ints& no_dilation = *new Ints{1, 1};
  Axis axes[2];
  for (const int i : {0, 1}) {
    const int64_t before = from[2 + i - channels_last], after = to[2 + i - channels_last];
    const auto axis =
        ReadAxis(i, before, after, kernel[i], strides, paddings, algorithm, no_dilation);
    if (!axis || after < 1) return false;
    axes[i] = *axis;
    if (global || adaptive) {
      // The windows then tile the input. They have one size only if the output divides it.
      if (before % after != 0 || (global && after != 1)) return false;
      axes[i] = {before, after, before / after, before / after, 0, 1};
    }
  }
  const int64_t depth = channels_last ? from[3] : 1,
                planes = from[0] * (channels_last ? 1 : from[1]);
  // The vectors run along the channels, or along the planes, which are all transposed first.
  const double covered = 1.0 * axes[0].out * axes[0].kernel * axes[1].out * axes[1].kernel;
  const bool is_mean = type == "avg" && axes[0].out * axes[1].out == 1;
  if (depth > 1 ? depth < 8 : (planes < 8 && !is_mean) || 2 * covered < axes[0].in * axes[1].in)
    return false;
  float* result = Output(context, out, planes * axes[0].out * axes[1].out * depth);
  if (!result || Overlap<float>(in, x.numel(), result, out->numel())) return false;
  const Pooling average = exclusive ? kAverageWithoutPadding : kAverageWithPadding;
  return engine::PoolPlanes(in, result, type == "max" ? kMax : average, planes, axes[0], axes[1],
                            depth);
}

}  // namespace paddle_kernels
