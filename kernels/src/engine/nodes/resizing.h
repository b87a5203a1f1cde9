// Nearest and bilinear resizing, and sampling an image at the points of a grid.
#pragma once

#include <cmath>

#include "../../shapes.h"
#include "../node.h"

namespace paddle_kernels::engine {

class Resize : public SingleOutputNode {
 public:
  // If the scales are 0, the second input holds the new height and width.
  Resize(bool bilinear, bool align_corners, bool half_pixel, double down, double across)
      : bilinear_(bilinear),
        align_corners_(align_corners),
        half_pixel_(half_pixel),
        scales_{down, across} {}
  explicit Resize(const Field& node)
      : Resize(node["bilinear"].flag(), node["align_corners"].flag(), node["half_pixel"].flag(),
               node["scale_down"].real(), node["scale_across"].real()) {}

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    Shape shape = inputs[0].shape;
    const Shape sizes = scales_[0] > 0 ? Shape{0, 0} : plan.Integers(inputs[1]);
    Require(sizes.rank() == 2, "an image cannot be resized to ", sizes);
    for (const int i : {0, 1}) {
      const double size = scales_[i] > 0 ? shape[2 + i] * scales_[i] : sizes[i];
      Require(shape[2 + i] > 0 && size >= 1 && size < kCountLimit, "an image of the shape ",
              inputs[0].shape, " cannot be resized to ", static_cast<int64_t>(size), " across");
      shape[2 + i] = size;
    }
    // Paddle keeps an image whose size does not change, whatever the scales.
    if (shape == inputs[0].shape) return inputs[0];
    const Tensor x = Arrange(plan, inputs[0], ChannelsLast());
    const Tensor out = plan.Allocate(shape, ChannelsLast(), x.type);
    const SampleTable rows = TableFor(0, x, out), columns = TableFor(1, x, out);
    if (!bilinear_ && Repeats(rows.samples()) && Repeats(columns.samples())) {
      Copy(plan, InCells(x, x), InCells(out, x));
      return out;
    }
    plan.Add(out, {x}, [=](const Run& run) {
      const Samples down = rows.samples(), across = columns.samples();
      run.Share(shape[0] * down.out, out.count() * kWorkPerElement, [&](int64_t line, char*) {
        ResizeRow(run, run[x] + line / down.out * x.strides[0], down, line % down.out, across,
                  run[out] + line * out.strides[2], shape[1]);
      });
    });
    return out;
  }

 private:
  SampleTable TableFor(int i, const Tensor& x, const Tensor& result) const {
    const int64_t in = x.shape[2 + i], out = result.shape[2 + i];
    float ratio = scales_[i] > 0 ? 1 / scales_[i] : static_cast<float>(in) / out;
    if (out == 1) {
      ratio = 0;  // For a single row or column Paddle takes the first, and not the middle.
    } else if (align_corners_) {
      ratio = static_cast<float>(in - 1) / (out - 1);
    }
    return bilinear_ ? SampleTable::Linear(in, out, ratio, half_pixel_)
                     : SampleTable::Nearest(in, out, ratio, align_corners_);
  }

  static bool Repeats(const Samples& samples) {
    if (samples.out % samples.in != 0) return false;
    for (int64_t i = 0, times = samples.out / samples.in; i < samples.out; ++i) {
      if (samples.first[i] != i / times) return false;
    }
    return true;
  }

  // Splits the height and the width each in two: the pixel of `small`, and the place within it.
  static Tensor InCells(const Tensor& x, const Tensor& small) {
    const int64_t down = x.shape[2] / small.shape[2], across = x.shape[3] / small.shape[3];
    const Shape& s = x.strides;
    return {x.buffer,
            x.type,
            x.offset,
            {x.shape[0], x.shape[1], small.shape[2], down, small.shape[3], across},
            {s[0], s[1], s[2] * down, s[2], s[3] * across, s[3]}};
  }

  void ResizeRow(const Run& run, Address image, const Samples& down, int64_t row,
                 const Samples& across, Address to, int64_t channels) const {
    const int64_t pitch = across.in * channels;
    for (int64_t i = 0; i < across.out; ++i, to = to + channels) {
      const Address from = image + down.first[row] * pitch + across.first[i] * channels;
      if (bilinear_) {
        const Patch corners{from, (down.second[row] - down.first[row]) * pitch,
                            (across.second[i] - across.first[i]) * channels, 2, 2};
        run.loops->blend(corners, down.weight[row], across.weight[i], to, channels);
      } else {
        std::memcpy(to, from, channels * to.element_bytes);
      }
    }
  }

  bool bilinear_, align_corners_, half_pixel_;
  double scales_[2];
};
REGISTER_NODE(Resize);

// Bilinear sampling, with zeros outside the image. The grid is [images, height, width, 2], and
// holds x and then y, each from -1 to 1 across the image.
class GridSample : public SingleOutputNode {
 public:
  explicit GridSample(const Field& node) : align_corners_(node["align_corners"].flag()) {}

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    const Tensor& grid = inputs[1];
    const bool has_pixels = inputs[0].count() > 0 || grid.shape[0] == 0;
    Require(grid.shape[0] == inputs[0].shape[0] && grid.shape[3] == 2 && has_pixels,
            "an image of the shape ", inputs[0].shape, " cannot be sampled on ", grid.shape);
    const Tensor x =
        inputs[0].strides[1] == 1 ? inputs[0] : Arrange(plan, inputs[0], ChannelsLast());
    const int64_t channels = x.shape[1], height = grid.shape[1], width = grid.shape[2];
    const Tensor out = plan.Allocate({x.shape[0], channels, height, width}, ChannelsLast(), x.type);
    plan.NeedScratch(4 * channels * SizeOf(x.type));
    plan.Add(out, {x, grid}, [=](const Run& run) {
      const int64_t work = out.count() * 4 * kWorkPerElement;
      run.Share(x.shape[0] * height, work, [&](int64_t line, char* scratch) {
        const float* point = run[grid] + OffsetOf(grid, 2, line);
        const Address image = run[x] + line / height * x.strides[0];
        for (int64_t i = 0; i < width; ++i, point += grid.strides[2]) {
          Sample(run, x, image, Position(point[grid.strides[3]], x.shape[2]),
                 Position(point[0], x.shape[3]), Address::Of(scratch, x.type),
                 run[out] + (line * width + i) * channels);
        }
      });
    });
    return out;
  }

 private:
  float Position(float coordinate, int64_t size) const {
    return align_corners_ ? (coordinate + 1) * (0.5f * (size - 1))
                          : (coordinate + 1) * (0.5f * size) - 0.5f;
  }

  static void Sample(const Run& run, const Tensor& x, Address image, float row, float column,
                     Address scratch, Address out) {
    const float top = std::floor(row), left = std::floor(column);
    const int64_t channels = x.shape[1];
    const auto is_inside = [&](float down, float across) {
      return down >= 0 && down < x.shape[2] && across >= 0 && across < x.shape[3];
    };
    const auto pixel = [&](int64_t down, int64_t across) {
      return image + (down * x.strides[2] + across * x.strides[3]);
    };
    Patch corners{scratch, 2 * channels, channels, 2, 2};
    if (is_inside(top, left) && is_inside(top + 1, left + 1)) {
      corners = {pixel(top, left), x.strides[2], x.strides[3], 2, 2};
    } else {
      FillZeros(scratch, 4 * channels);
      for (const int i : {0, 1, 2, 3}) {
        if (!is_inside(top + i / 2, left + i % 2)) continue;
        std::memcpy(scratch + i * channels, pixel(top + i / 2, left + i % 2),
                    channels * out.element_bytes);
      }
    }
    run.loops->blend(corners, row - top, column - left, out, channels);
  }

  bool align_corners_;
};
REGISTER_NODE(GridSample);

}  // namespace paddle_kernels::engine
