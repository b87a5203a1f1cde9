// Nearest and bilinear resizing.
#pragma once

#include "../../shapes.h"
#include "../node.h"

namespace paddle_kernels::engine {

class Resize : public Node {
 public:
  // Along each axis there is a scale, or else the scale is 0 and there is a size.
  explicit Resize(Reader& reader)
      : bilinear_(reader.Int()),
        align_corners_(reader.Int()),
        half_pixel_(reader.Int()),
        scales_{reader.Real(), reader.Real()},
        sizes_{Size(reader), Size(reader)} {}

  Tensor Lay(Plan& plan, const Tensors& inputs) const override {
    Shape shape = inputs[0].shape;
    for (const int i : {0, 1}) {
      const double size = scales_[i] > 0 ? shape[2 + i] * scales_[i] : sizes_[i].Of(inputs);
      Require(shape[2 + i] > 0 && size >= 1 && size < kCountLimit, "an image of the shape ",
              inputs[0].shape, " cannot be resized to ", static_cast<int64_t>(size), " across");
      shape[2 + i] = size;
    }
    // Paddle keeps an image whose size does not change, whatever the scales.
    if (shape == inputs[0].shape) return inputs[0];
    const Tensor x = Arrange(plan, inputs[0], ChannelsLast());
    const Tensor out = plan.Allocate(shape, ChannelsLast());
    const SampleTable rows = TableFor(0, x, out), columns = TableFor(1, x, out);
    if (!bilinear_ && Repeats(rows.samples()) && Repeats(columns.samples())) {
      Copy(plan, InCells(x, x), InCells(out, x));
      return out;
    }
    plan.Add(out, {x}, [=](const Run& run) {
      const Samples down = rows.samples(), across = columns.samples();
      run.Share(shape[0] * down.out, out.count() * kWorkPerElement, [&](int64_t line, float*) {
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
            x.offset,
            {x.shape[0], x.shape[1], small.shape[2], down, small.shape[3], across},
            {s[0], s[1], s[2] * down, s[2], s[3] * across, s[3]}};
  }

  void ResizeRow(const Run& run, const float* image, const Samples& down, int64_t row,
                 const Samples& across, float* to, int64_t channels) const {
    const int64_t pitch = across.in * channels;
    for (int64_t i = 0; i < across.out; ++i, to += channels) {
      const float* from = image + down.first[row] * pitch + across.first[i] * channels;
      if (bilinear_) {
        const Patch corners{from, (down.second[row] - down.first[row]) * pitch,
                            (across.second[i] - across.first[i]) * channels, 2, 2};
        run.tiles.blend(corners, down.weight[row], across.weight[i], to, channels);
      } else {
        std::copy_n(from, channels, to);
      }
    }
  }

  bool bilinear_, align_corners_, half_pixel_;
  double scales_[2];
  Size sizes_[2];
};

}  // namespace paddle_kernels::engine
