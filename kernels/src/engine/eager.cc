#include "eager.h"

#include <atomic>
#include <cmath>

#include "arena.h"
#include "nodes/convolution.h"
#include "nodes/depthwise.h"
#include "nodes/matmul.h"
#include "nodes/pooling.h"
#include "nodes/reduction.h"
#include "nodes/resizing.h"
#include "nodes/transposed.h"

namespace paddle_kernels::engine {
namespace {

std::atomic<int> threads{1};
// It is never destroyed, because a thread may still run a kernel while the process exits.
const Matmul& kMatmul = *new Matmul(kNoEpilogue);

// Any call may use this much scratch memory, and no more than this is kept for the next one.
constexpr int64_t kKeptBytes = 64 << 20;

// Plans make(plan), which gives the output, and runs it. `elements` counts the call's own arrays.
// A plan that needs far more, such as a tiny image with an enormous padding, does not run.
template <class F>
bool RunOnce(float* out, int64_t elements, const F& make) try {
  Plan plan(threads);
  AddOutput(plan, make(plan));
  plan.PlaceBuffers();
  if (plan.arena_bytes() > kKeptBytes + 4 * elements * SizeOf(Type::kFloat32)) return false;
  void* const output = out;
  plan.Execute(nullptr, &output);
  if (plan.arena_bytes() > kKeptBytes) Arena::TrimSpares(kKeptBytes);
  return true;
} catch (const std::exception&) {
  return false;
}

// How a batch is split, so that what one step of a part writes is in the cache for the next.
struct Items {
  // The elements that each item has in the output, and in scratch memory beyond a copy of itself.
  int64_t out_count, scratch_count = 0;
  // A part holds a multiple of this many.
  int64_t multiple = 1;
};

// Runs make(plan, part) on parts of x along its first axis.
template <class F>
bool RunInParts(const float* x, Shape shape, float* out, const Items& items, const F& make) {
  constexpr int64_t kCachedElements = 1 << 16;
  const int64_t count = shape[0], in_count = shape.count() / count;
  const int64_t each = in_count + items.out_count;
  const int64_t step =
      RoundUp(DivideUp(kCachedElements, each + items.scratch_count), items.multiple);
  for (int64_t first = 0; first < count; first += step) {
    shape[0] = std::min(step, count - first);
    const auto part = [&](Plan& plan) {
      return make(plan, plan.Constant(x + first * in_count, shape));
    };
    if (!RunOnce(out + first * items.out_count, shape[0] * each, part)) return false;
  }
  return true;
}

// The nodes' vectors run along channels, so the planes of a whole batch become one image's
// channels.
template <class F>
bool RunOnPlanes(const float* x, int64_t planes, int64_t height, int64_t width, float* out,
                 int64_t out_count, const F& make) {
  const int64_t multiple = std::max<int64_t>(2 * FloatLoops().lanes(), 16);
  return RunInParts(
      x, {planes, 1, height, width}, out, {out_count, 0, multiple},
      [&](Plan& plan, const Tensor& part) { return make(plan, Transposed(part, {1, 0, 2, 3})); });
}

bool RunOnImages(const SingleOutputNode& node, const float* x, float* out, const Convolution& c) {
  // Each part reads all the weights, so it should have enough pixels to repay that.
  const int64_t multiple = DivideUp(1024, c.height.out * c.width.out);
  return RunInParts(x, {c.batch, c.in_channels, c.height.in, c.width.in}, out,
                    {c.out_channels * c.height.out * c.width.out, 0, multiple},
                    [&](Plan& plan, const Tensor& part) { return node.PlanOutput(plan, {part}); });
}

// The padding after the image is whatever gives the output's size.
Window WindowOf(const Axis& axis, bool transposed = false) {
  const int64_t windows = transposed ? axis.in : axis.out, image = transposed ? axis.out : axis.in;
  Window window{axis.kernel, axis.stride, axis.dilation, axis.pad, 0, false};
  window.after = (windows - 1) * axis.stride + window.span() - image - axis.pad;
  return window;
}

Filter FilterOf(const Convolution& c, bool transposed = false) {
  return {c.in_channels,
          c.out_channels,
          c.groups,
          WindowOf(c.height, transposed),
          WindowOf(c.width, transposed),
          kNoEpilogue};
}

Weights WeightsOf(const float* filter, int64_t whole, int64_t grouped, const Convolution& c) {
  const Shape shape{whole, grouped / c.groups, c.height.kernel, c.width.kernel};
  return {Array::Dense(filter, shape), nullptr, nullptr, Type::kFloat32};
}

// The depthwise and transposed nodes do not multiply the same padding as Paddle does, which shows
// only if a weight is infinite or NaN.
bool AreFinite(const Weights& weights) {
  float sum;
  FloatLoops().sum_rows(static_cast<const float*>(weights.values.data), 1, &sum, 1,
                        weights.values.shape.count());
  return std::isfinite(sum);
}

// Each part of the planes gets a node of its own, with the filters of those channels.
bool ConvolveDepthwise(const float* x, const float* filter, float* out, const Convolution& c) {
  const int64_t in_plane = c.height.in * c.width.in, out_plane = c.height.out * c.width.out;
  for (int64_t image = 0; image < c.batch; ++image) {
    const float* next_filter = filter;
    std::optional<DepthwiseConvolution> node;
    const auto make = [&](Plan& plan, const Tensor& planes) {
      const int64_t count = planes.shape[1];
      const Convolution part{1, count, count, count, c.height, c.width};
      const Weights weights = WeightsOf(next_filter, count, count, part);
      next_filter += weights.values.shape.count();
      return node.emplace(FilterOf(part), weights).PlanOutput(plan, {planes});
    };
    const int64_t first = image * c.groups;
    if (!RunOnPlanes(x + first * in_plane, c.groups, c.height.in, c.width.in,
                     out + first * out_plane, out_plane, make)) {
      return false;
    }
  }
  return true;
}

Tensor Reshaped(Plan& plan, const Tensor& x, const Shape& shape) {
  const Tensor dense = Arrange(plan, x, RowMajor(x.rank()));
  return {dense.buffer, dense.type, dense.offset, shape,
          DenseStrides(shape, RowMajor(shape.rank()))};
}

// im2col and a product, in which the filter is read in place and the result is NCHW already.
bool ConvolveAsProduct(const float* x, const float* filter, float* out, const Convolution& c) {
  const Axis &down = c.height, &across = c.width;
  const int64_t ins = c.in_channels / c.groups, outs = c.out_channels / c.groups;
  const int64_t depth = ins * down.kernel * across.kernel, pixels = down.out * across.out;
  const auto reach = [](const Axis& axis) { return axis.pad + axis.in + WindowOf(axis).after; };
  // An item is one group of one image. With groups, no part may hold more than one image.
  const int64_t calls = c.groups > 1 ? c.batch : 1, items = c.batch * c.groups / calls;
  for (int64_t i = 0; i < calls; ++i) {
    const float* weights = filter;
    const auto make = [&](Plan& plan, const Tensor& part) {
      const int64_t count = part.shape[0], groups = std::min(count, c.groups);
      Tensor windows = PadImage(plan, Reshaped(plan, part, {count * ins, 1, down.in, across.in}),
                                down.pad, across.pad, reach(down), reach(across));
      const int64_t pitch = windows.shape[3];
      windows.strides = {windows.shape[2] * pitch, down.dilation * pitch, across.dilation,
                         down.stride * pitch, across.stride};
      windows.shape = {count * ins, down.kernel, across.kernel, down.out, across.out};
      const Tensor left = plan.Constant(weights, {groups, outs, depth});
      if (c.groups > 1) weights += left.count();
      return kMatmul.PlanOutput(plan, {left, Reshaped(plan, windows, {count, depth, pixels})});
    };
    if (!RunInParts(x, {items, ins, down.in, across.in}, out, {outs * pixels, 2 * depth * pixels},
                    make)) {
      return false;
    }
    x += items * ins * down.in * across.in;
    out += items * outs * pixels;
  }
  return true;
}

// Compares the elements that each way moves, for one output pixel of one group. The node packs the
// filter and transposes both images, and its vectors need output channels to fill them.
bool PrefersProduct(const Convolution& c) {
  const double ins = c.in_channels / c.groups, outs = c.out_channels / c.groups;
  const double depth = ins * c.height.kernel * c.width.kernel, pixels = c.height.out * c.width.out;
  const double in_node =
      3 * depth * outs / (c.batch * pixels) + 2 * (ins * c.height.stride * c.width.stride + outs);
  const int64_t lanes = FloatLoops().lanes();
  if (Winograd::Pays(FilterOf(c), c.height, c.width)) return false;
  return depth == ins || (outs < lanes && pixels > outs) || 3 * depth < in_node;
}

// Where the windows of a transposed convolution tile its output, each tap is a pointwise product.
bool SpreadAsProduct(const float* x, const float* filter, float* out, const Convolution& c) {
  const int64_t rows = c.height.in, columns = c.width.in;
  const int64_t down = c.height.kernel, across = c.width.kernel,
                planes = c.out_channels * down * across;
  const auto make = [&](Plan& plan, const Tensor& part) {
    const Tensor left = Transposed(plan.Constant(filter, {c.in_channels, planes}), {1, 0});
    const Tensor taps = kMatmul.PlanOutput(plan, {left, part});
    const Shape shape{part.shape[0] * c.out_channels, down, across, rows, columns};
    return Transposed(Reshaped(plan, taps, shape), {0, 3, 1, 4, 2});
  };
  return RunInParts(x, {c.batch, c.in_channels, rows * columns}, out, {planes * rows * columns},
                    make);
}

bool TilesOutput(const Axis& axis) {
  return axis.kernel == axis.stride && axis.dilation == 1 && axis.pad == 0 &&
         axis.out == axis.in * axis.stride;
}

bool IsWhole(const Axis& axis) { return axis.out == 1 && axis.pad == 0 && axis.kernel >= axis.in; }

bool EveryWindowMeetsInput(const Axis& axis) {
  return axis.pad < axis.kernel && (axis.out - 1) * axis.stride - axis.pad < axis.in;
}

Tensor Matrices(Plan& plan, const float* data, const Shape& shape, bool transpose) {
  Order order = RowMajor(shape.rank());
  if (transpose) order = WithInnermost(order, shape.rank() - 2);
  return Transposed(plan.Constant(data, shape), order);
}

}  // namespace

void SetEagerThreads(int count) { threads = std::clamp(count, 1, kMostThreads); }

bool MultiplyMatrices(const float* x, const Shape& x_shape, bool transpose_x, const float* y,
                      const Shape& y_shape, bool transpose_y, float* out) {
  return RunOnce(out, x_shape.count() + y_shape.count(), [&](Plan& plan) {
    return kMatmul.PlanOutput(
        plan, {Matrices(plan, x, x_shape, transpose_x), Matrices(plan, y, y_shape, transpose_y)});
  });
}

bool Convolve(const float* x, const float* filter, float* out, const Convolution& c) try {
  const Weights weights = WeightsOf(filter, c.out_channels, c.in_channels, c);
  if (c.groups == c.in_channels && c.groups == c.out_channels && c.groups >= FloatLoops().lanes()) {
    return AreFinite(weights) && ConvolveDepthwise(x, filter, out, c);
  }
  return (PrefersProduct(c) && ConvolveAsProduct(x, filter, out, c)) ||
         RunOnImages(DenseConvolution(FilterOf(c), weights), x, out, c);
} catch (const std::exception&) {
  return false;
}

bool ConvolveTransposed(const float* x, const float* filter, float* out, const Convolution& c) try {
  if (c.groups == 1 && TilesOutput(c.height) && TilesOutput(c.width))
    return SpreadAsProduct(x, filter, out, c);
  const Weights weights = WeightsOf(filter, c.in_channels, c.out_channels, c);
  return AreFinite(weights) &&
         RunOnImages(TransposedConvolution(FilterOf(c, true), weights), x, out, c);
} catch (const std::exception&) {
  return false;
}

bool PoolPlanes(const float* x, float* out, Pooling pooling, int64_t planes, const Axis& height,
                const Axis& width, int64_t depth) {
  if (!EveryWindowMeetsInput(height) || !EveryWindowMeetsInput(width)) return false;
  const Sum mean({2, 3}, true);
  const Pool pool(pooling, false, false, WindowOf(height), WindowOf(width));
  const bool is_mean = pooling != kMax && IsWhole(height) && IsWhole(width);
  const auto make = [&](Plan& plan, const Tensor& images) {
    return is_mean ? mean.PlanOutput(plan, {images}) : pool.PlanOutput(plan, {images});
  };
  const int64_t out_count = height.out * width.out * depth;
  if (depth == 1) return RunOnPlanes(x, planes, height.in, width.in, out, out_count, make);
  return RunInParts(x, {planes, height.in, width.in, depth}, out, {out_count},
                    [&](Plan& plan, const Tensor& part) {
                      return Transposed(make(plan, Transposed(part, {0, 3, 1, 2})), ChannelsLast());
                    });
}

bool ResizePlanes(const float* x, float* out, const Resizing& r) {
  const Resize node(r.bilinear, r.align_corners, r.half_pixel, r.scales[0], r.scales[1]);
  return RunOnPlanes(x, r.planes, r.in[0], r.in[1], out, r.out[0] * r.out[1],
                     [&](Plan& plan, const Tensor& image) {
                       return node.PlanOutput(plan,
                                              {image, plan.Constant(r.out, {2}, Type::kInt64)});
                     });
}

}  // namespace paddle_kernels::engine
