// Transposed convolution. The outputs whose place modulo the stride is the same, a phase, all use
// the same taps. So each phase is a plain convolution, and no output is written twice.
#pragma once

#include "panels.h"
#include "window.h"

namespace paddle_kernels::engine {

class TransposedConvolution : public SingleOutputNode {
 public:
  // A window's `after` has had the output's padding subtracted from it.
  explicit TransposedConvolution(const Field& node) : filter_(Filter::Read(node)) {
    const Weights weights = Weights::Read(node);
    Prepare(weights);
    panels_ = node.Shared<PhasePanels>([&] { return Pack(weights); });
  }
  TransposedConvolution(const Filter& filter, const Weights& weights) : filter_(filter) {
    Prepare(weights);
    panels_ = std::make_shared<PhasePanels>(Pack(weights));
  }

  Tensor PlanOutput(Plan& plan, const Tensors& inputs) const override {
    const Tensor& input = inputs[0];
    filter_.Check(input);
    const int64_t height = OutputSize(filter_.height, input.shape[2]);
    const int64_t width = OutputSize(filter_.width, input.shape[3]);
    const int64_t images = input.shape[0], groups = filter_.groups;
    const Tensor out =
        plan.Allocate({images, filter_.out_channels, height, width}, ChannelsLast(), input.type);

    const auto [top, bottom] = Reach(down_, height, filter_.height.stride);
    const auto [left, right] = Reach(across_, width, filter_.width.stride);
    const Tensor x = PadImage(plan, input, top, left, top + bottom, left + right);
    std::vector<std::vector<int64_t>> runs;
    for (const Phase& down : down_) {
      for (const Phase& across : across_) {
        runs.emplace_back();
        for (const Tap& row : down) {
          for (const Tap& column : across) {
            runs.back().push_back((top + row.shift) * x.strides[2] +
                                  (left + column.shift) * x.strides[3]);
          }
        }
      }
    }

    plan.Add(out, {x}, [=](const Run& run) {
      const int64_t channels = filter_.in_channels / groups, phases = across_.size();
      const int64_t down_stride = filter_.height.stride, stride = filter_.width.stride;
      const int64_t work = out.count() * ((*panels_)[0].depth + kWorkPerElement);
      run.Share(images * height, work, [&](int64_t line, char*) {
        const int64_t row = line % height;
        const Address from =
            run[x] + line / height * x.strides[0] + row / down_stride * x.strides[2];
        for (int64_t column = 0; column < std::min(phases, width); ++column) {
          const int64_t phase = row % down_stride * phases + column;
          const Address to = run[out] + line * out.strides[2] + column * out.strides[3];
          for (int64_t group = 0; group < groups; ++group) {
            const Panels& panels = (*panels_)[phase * groups + group];
            run.loops->multiply({from + group * channels, nullptr, x.strides[3],
                                 DivideUp(width - column, stride), runs[phase].data(),
                                 static_cast<int64_t>(runs[phase].size()), channels, panels.from(0),
                                 biases_[group].data(), nullptr, to + group * panels.columns,
                                 stride * out.strides[3], 0, panels.columns, filter_.epilogue});
          }
        }
      });
    });
    return out;
  }

 private:
  // The phase's output number i takes this tap from the input number i + shift.
  struct Tap {
    int64_t index, shift;
  };
  using Phase = std::vector<Tap>;

  static std::vector<Phase> PhasesOf(const Window& window) {
    std::vector<Phase> phases(window.stride);
    for (int64_t phase = 0; phase < window.stride; ++phase) {
      for (int64_t tap = 0; tap < window.kernel; ++tap) {
        const int64_t distance = phase + window.before - tap * window.dilation;
        if (distance % window.stride == 0) phases[phase].push_back({tap, distance / window.stride});
      }
    }
    return phases;
  }

  static int64_t OutputSize(const Window& window, int64_t in) {
    const int64_t out = (in - 1) * window.stride + window.span() - window.before - window.after;
    Require(in > 0 && out > 0, "an image that is ", in, " across is too small for the padding");
    return out;
  }

  // How far the taps read before the first input, and from there on.
  struct Extent {
    int64_t before, after;
  };
  static Extent Reach(const std::vector<Phase>& phases, int64_t out, int64_t stride) {
    Extent extent{0, 0};
    for (const Phase& phase : phases) {
      for (const Tap& tap : phase) {
        extent.before = std::max(extent.before, -tap.shift);
        extent.after = std::max(extent.after, DivideUp(out, stride) + tap.shift);
      }
    }
    return extent;
  }

  void Prepare(const Weights& weights) {
    const Window& width = filter_.width;
    // Where windows tile a row, the neighbouring outputs of one input are more columns of one
    // product. That fills the vectors of a layer with few channels.
    const bool tiled = filter_.groups == 1 && width.kernel == width.stride && width.dilation == 1 &&
                       width.before == 0 && width.after == 0;
    joined_ = tiled ? width.kernel : 1;
    down_ = PhasesOf(filter_.height);
    across_ = tiled ? std::vector<Phase>{{{0, 0}}} : PhasesOf(width);
    const int64_t columns = filter_.out_channels / filter_.groups;
    for (int64_t first = 0; first < filter_.out_channels; first += columns) {
      biases_.push_back(
          weights.PackedBias(joined_ * columns, [&](int64_t n) { return first + n % columns; }));
    }
  }

  // By phase down, phase across, and group.
  using PhasePanels = std::vector<Panels>;

  // The model's weights are [in_channels, out_channels / groups, height, width].
  PhasePanels Pack(const Weights& weights) const {
    const Shape& strides = weights.values.strides;
    const int64_t depth = filter_.in_channels / filter_.groups;
    const int64_t columns = filter_.out_channels / filter_.groups;
    PhasePanels panels;
    for (const Phase& down : down_) {
      for (const Phase& across : across_) {
        std::vector<int64_t> rows;
        for (const Tap& row : down) {
          for (const Tap& column : across) {
            const int64_t tap = row.index * strides[2] + column.index * strides[3];
            for (int64_t i = 0; i < depth; ++i) rows.push_back(i * strides[0] + tap);
          }
        }
        for (int64_t group = 0; group < filter_.groups; ++group) {
          panels.emplace_back(weights, rows, joined_ * columns, [&](int64_t n) {
            const int64_t plane = group * depth * strides[0] + n % columns * strides[1];
            return Panels::Column{plane + n / columns * strides[3], group * columns + n % columns};
          });
        }
      }
    }
    return panels;
  }

  Filter filter_;
  int64_t joined_;
  std::vector<Phase> down_, across_;
  std::shared_ptr<const PhasePanels> panels_;
  std::vector<Storage> biases_;
};
REGISTER_NODE(TransposedConvolution);

}  // namespace paddle_kernels::engine
