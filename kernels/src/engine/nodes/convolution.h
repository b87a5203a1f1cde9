// Dense and grouped convolution. Each output pixel is a row of a product, read straight from the
// padded image, so there is no im2col.
#pragma once

#include "elementwise.h"
#include "fourier.h"
#include "winograd.h"

namespace paddle_kernels::engine {

class DenseConvolution : public SingleOutputNode {
 public:
  explicit DenseConvolution(const Field& node) : filter_(Filter::Read(node)) {
    const Weights weights = Weights::Read(node);
    groups_ = node.Shared<Groups>([&] { return Pack(weights); });
    PackBias(weights);
  }
  DenseConvolution(const Filter& filter, const Weights& weights)
      : filter_(filter), groups_(std::make_shared<Groups>(Pack(weights))) {
    PackBias(weights);
  }

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    const Tensor& x = inputs[0];
    filter_.Check(x);
    const Axis height = filter_.height.Over(x.shape[2]), width = filter_.width.Over(x.shape[3]);
    const auto add_steps = [&](const Tensor& out, std::optional<Tensor> residual,
                               Epilogue epilogue) {
      const auto tiled = [&] {
        const Tensor image = Arrange(plan, x, ChannelsLast());
        return TiledLayer{image, out,           residual,          height,
                          width, (*groups_)[0], biases_[0].data(), epilogue};
      };
      if (Winograd::Pays(filter_, height, width)) return Winograd::AddSteps(plan, tiled());
      if (Fourier::Pays(filter_, x.shape[0], height, width))
        return Fourier::AddSteps(plan, tiled());
      AddStepsInBands(plan, x, height, width, out, residual, epilogue);
    };
    const Shape shape{x.shape[0], filter_.out_channels, height.out, width.out};
    return WithResidual(plan, plan.Allocate(shape, ChannelsLast(), x.type), ChannelsLast(),
                        Optional(inputs, 1), filter_.epilogue, add_steps);
  }

 private:
  using Groups = std::vector<Panels>;

  // The model's weights are [out_channels, in_channels / groups, height, width].
  Groups Pack(const Weights& weights) const {
    const Shape& strides = weights.values.strides;
    const int64_t columns = filter_.out_channels / filter_.groups;
    std::vector<int64_t> rows;
    for (int64_t tap = 0; tap < filter_.taps(); ++tap) {
      const int64_t offset = filter_.TapOffset(weights.values, tap);
      for (int64_t channel = 0; channel < filter_.in_channels / filter_.groups; ++channel) {
        rows.push_back(channel * strides[1] + offset);
      }
    }
    Groups groups;
    for (int64_t first = 0; first < filter_.out_channels; first += columns) {
      groups.emplace_back(weights, rows, columns, [&](int64_t n) {
        return Panels::Column{(first + n) * strides[0], first + n};
      });
    }
    return groups;
  }

  void PackBias(const Weights& weights) {
    const int64_t columns = filter_.out_channels / filter_.groups;
    for (int64_t first = 0; first < filter_.out_channels; first += columns) {
      biases_.push_back(weights.PackedBias(columns, [&](int64_t n) { return first + n; }));
    }
  }

  // A large image that must be copied, to pad or to rearrange it, is taken a band of rows at a
  // time. The copy then stays in the cache.
  void AddStepsInBands(Plan& plan, const Tensor& x, const Axis& height, const Axis& width,
                       const Tensor& out, std::optional<Tensor> residual,
                       const Epilogue& epilogue) const {
    constexpr int64_t kBandBytes = 1 << 18;
    const int64_t span = filter_.height.span(),
                  row_bytes = x.shape[1] * x.shape[3] * SizeOf(x.type);
    const int64_t budget =
        plan.threads * kBandBytes / std::max<int64_t>(row_bytes * height.stride, 1);
    const int64_t rows = std::max(budget, 2 * span);
    const bool is_padded =
        height.pad + width.pad > 0 || (height.out - 1) * height.stride + span > height.in;
    if (height.out < 4 * rows || (!is_padded && IsDense(x, ChannelsLast()))) {
      return AddDirectSteps(plan, x, height, width, out, residual, epilogue);
    }
    for (int64_t image = 0; image < x.shape[0]; ++image) {
      for (int64_t first = 0; first < height.out; first += rows) {
        const auto part = [&](const Tensor& whole, int64_t start, int64_t count) {
          return Sliced(Sliced(whole, 0, image, 1), 2, start, count);
        };
        Axis band = height;
        band.out = std::min(rows, height.out - first);
        const int64_t top = first * height.stride - height.pad;
        const int64_t start = std::clamp<int64_t>(top, 0, height.in);
        band.in = std::clamp(top + (band.out - 1) * height.stride + span, start, height.in) - start;
        band.pad = std::max<int64_t>(-top, 0);
        AddDirectSteps(plan, part(x, start, band.in), band, width, part(out, first, band.out),
                       residual ? std::optional(part(*residual, first, band.out)) : residual,
                       epilogue);
      }
    }
  }

  void AddDirectSteps(Plan& plan, const Tensor& input, const Axis& height, const Axis& width,
                      const Tensor& out, std::optional<Tensor> residual,
                      const Epilogue& epilogue) const {
    const Tensor x = PadImage(plan, input, height.pad, width.pad,
                              (height.out - 1) * height.stride + filter_.height.span(),
                              (width.out - 1) * width.stride + filter_.width.span());
    const int64_t groups = filter_.groups, channels = filter_.in_channels / groups;
    const int64_t columns = (*groups_)[0].columns, pixels = out.count() / filter_.out_channels;

    // The taps of one row of the filter are usually contiguous, and are then one run.
    const int64_t taps_in_run = groups == 1 && width.dilation == 1 ? width.kernel : 1;
    std::vector<int64_t> runs;
    for (int64_t row = 0; row < height.kernel; ++row) {
      for (int64_t column = 0; column < width.kernel; column += taps_in_run) {
        runs.push_back(row * height.dilation * x.strides[2] +
                       column * width.dilation * x.strides[3]);
      }
    }
    const bool pointwise = x.shape[2] == height.out && x.shape[3] == width.out &&
                           height.stride == 1 && width.stride == 1;

    // A task takes all groups, which share their cache lines.
    const Blocking blocks(plan, x.type, 1, pixels, columns, groups * (*groups_)[0].depth);
    plan.NeedScratch(blocks.height() * sizeof(int64_t));
    plan.Add(out, {x, residual}, [=](const Run& run) {
      run.Share(blocks.count(), blocks.work, [&](int64_t index, char* scratch) {
        const Blocking::Task task = blocks[index];
        int64_t* starts = pointwise ? nullptr : reinterpret_cast<int64_t*>(scratch);
        if (starts) FindWindows(x, height, width, task.row, task.rows, starts);
        const Address from = run[x] + (pointwise ? task.row * x.strides[3] : 0);
        for (int64_t group = 0; group < groups; ++group) {
          const int64_t corner = task.row * out.strides[3] + group * columns;
          run.loops->multiply({from + group * channels, starts, x.strides[3], task.rows,
                               runs.data(), static_cast<int64_t>(runs.size()),
                               taps_in_run * channels, (*groups_)[group].from(task.begin),
                               biases_[group].data(), run[residual] + corner, run[out] + corner,
                               out.strides[3], task.begin, task.end, epilogue});
        }
      });
    });
  }

  // Where the windows of `count` output pixels start in x.
  static void FindWindows(const Tensor& x, const Axis& height, const Axis& width, int64_t pixel,
                          int64_t count, int64_t* starts) {
    const int64_t step = width.stride * x.strides[3];
    for (int64_t line = pixel / width.out, column = pixel % width.out; count > 0; ++line) {
      int64_t start = line / height.out * x.strides[0] +
                      line % height.out * height.stride * x.strides[2] + column * step;
      const int64_t taken = std::min(count, width.out - column);
      for (const int64_t* end = starts + taken; starts != end; start += step) *starts++ = start;
      count -= taken, column = 0;
    }
  }

  Filter filter_;
  std::shared_ptr<const Groups> groups_;
  std::vector<Storage> biases_;
};
REGISTER_NODE(DenseConvolution);

}  // namespace paddle_kernels::engine
