// Dense and grouped convolution. Each output pixel is a row of a product, read straight from the
// padded image, so there is no im2col.
#pragma once

#include "elementwise.h"
#include "winograd.h"

namespace paddle_kernels::engine {

class DenseConvolution : public Node {
 public:
  explicit DenseConvolution(Reader& reader) : filter_(Filter::Read(reader)) {
    Pack(Filter::Values::Read(reader));
  }
  DenseConvolution(const Filter& filter, const Filter::Values& values) : filter_(filter) {
    Pack(values);
  }

  Tensor Lay(Plan& plan, const Tensors& inputs) const override {
    const Tensor& x = inputs[0];
    filter_.Check(x);
    const Axis height = filter_.height.Over(x.shape[2]), width = filter_.width.Over(x.shape[3]);
    const Shape shape{x.shape[0], filter_.out_channels, height.out, width.out};
    const auto lay = [&](const Tensor& out, std::optional<Tensor> residual, Epilogue epilogue) {
      if (Winograd::Pays(filter_, shape)) {
        const Tensor image = Arrange(plan, x, ChannelsLast());
        winograd_.Lay(plan, groups_[0], {image, out, residual, height.pad, width.pad, epilogue});
      } else {
        LayDirect(plan, x, height, width, out, residual, epilogue);
      }
    };
    return WithResidual(plan, shape, ChannelsLast(), Optional(inputs, 1), filter_.epilogue, lay);
  }

 private:
  void Pack(const Filter::Values& values) {
    const int64_t taps = filter_.taps(), depth = filter_.in_channels / filter_.groups;
    const int64_t columns = filter_.out_channels / filter_.groups;
    std::vector<int64_t> rows;
    for (int64_t tap = 0; tap < taps; ++tap) {
      for (int64_t channel = 0; channel < depth; ++channel) rows.push_back(channel * taps + tap);
    }
    for (int64_t first = 0; first < filter_.out_channels; first += columns) {
      groups_.emplace_back(values.weights.data, rows, columns, [&](int64_t n) {
        n += first;
        return Panels::Column{n * depth * taps, values.scale[n], values.bias[n]};
      });
    }
  }

  void LayDirect(Plan& plan, const Tensor& input, const Axis& height, const Axis& width,
                 const Tensor& out, std::optional<Tensor> residual,
                 const Epilogue& epilogue) const {
    const Tensor x = Pad(plan, input, height.pad, width.pad,
                         (height.out - 1) * height.stride + filter_.height.span(),
                         (width.out - 1) * width.stride + filter_.width.span());
    const int64_t groups = filter_.groups, channels = filter_.in_channels / groups;
    const int64_t columns = groups_[0].columns, pixels = out.count() / filter_.out_channels;

    // The taps of one row of the filter usually lie side by side, and are then one run.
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
    const Blocking blocks(plan, 1, pixels, columns, groups * groups_[0].depth);
    plan.NeedScratch(2 * blocks.height());
    plan.Add(out, {x, residual}, [=](const Run& run) {
      run.Share(blocks.count(), blocks.work, [&](int64_t index, float* scratch) {
        const Blocking::Task task = blocks[index];
        int64_t* starts = pointwise ? nullptr : reinterpret_cast<int64_t*>(scratch);
        if (starts) FindWindows(x, height, width, task.row, task.rows, starts);
        const float* from = run[x] + (pointwise ? task.row * x.strides[3] : 0);
        for (int64_t group = 0; group < groups; ++group) {
          const int64_t corner = task.row * out.strides[3] + group * columns;
          run.tiles.multiply({from + group * channels, starts, x.strides[3], task.rows, runs.data(),
                              static_cast<int64_t>(runs.size()), taps_in_run * channels,
                              groups_[group].weights(task.begin), groups_[group].bias(),
                              residual ? run[residual] + corner : nullptr, run[out] + corner,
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
  std::vector<Panels> groups_;
  Winograd winograd_;
};

}  // namespace paddle_kernels::engine
