// Convolution with a large filter, by Fourier transforms of 16 by 16 pixels. A 9x9 filter then
// takes 8 products for each output, where the direct method takes 81.
//
// A tile is two blocks side by side, which become the real and the imaginary part of one transform.
// The filter is real, so the two never mix, and opposite frequencies share their weights.
#pragma once

#include "tiling.h"

namespace paddle_kernels::engine {

class Fourier {
 public:
  static bool Pays(const Filter& filter, int64_t images, const Axis& height, const Axis& width) {
    // One channel's transform of one tile takes as long as this many multiply-adds in a product.
    constexpr double kTransformWork = 9000, kMargin = 0.8;
    constexpr int64_t kFewestChannels = 16, kMostPlanes = 1 << 15, kLargestKernel = 13;
    for (const Axis& axis : {height, width}) {
      if (axis.kernel < 4 || axis.kernel > kLargestKernel || axis.stride != 1) return false;
    }
    const int64_t in = filter.in_channels, out = filter.out_channels;
    if (filter.groups > 1 || std::min(in, out) < kFewestChannels || in * out > kMostPlanes) {
      return false;
    }
    const double tiles = images * Tiling::CountAlong(height, Outputs(height)) *
                         Tiling::CountAlong(width, 2 * Outputs(width));
    const double work = tiles * (8 * kFourierPairs * in * out + kTransformWork * (in + out)) +
                        kTransformWork * in * out;
    return work < kMargin * images * height.out * width.out * filter.taps() * in * out;
  }

  static void AddSteps(Plan& plan, const TiledLayer& layer) { Fourier(plan, layer).AddSteps(plan); }

 private:
  // Each pair of frequencies has a real and an imaginary row for each of the two.
  static constexpr int64_t kRowsOfTile = 4, kMostTiles = 12;

  static int64_t Outputs(const Axis& axis) { return kFourierSide + 1 - axis.kernel; }

  Fourier(Plan& plan, const TiledLayer& layer)
      : tiling_(layer, Outputs(layer.height), 2 * Outputs(layer.width)),
        type_(layer.x.type),
        in_(layer.x.shape[1]),
        in_row_(PaddedColumns(in_, type_)),
        out_row_(PaddedColumns(layer.weights.columns, type_)),
        batch_(DivideUp(tiling_.count(), DivideUp(tiling_.count(), kMostTiles))),
        zeros_(plan.Zeros(out_row_, type_)),
        weights_(Spectra(plan, 2 * in_ * out_row_)),
        points_(Spectra(plan, batch_ * kRowsOfTile * in_row_)),
        sums_(Spectra(plan, batch_ * kRowsOfTile * 2 * out_row_)) {}

  Tensor Spectra(Plan& plan, int64_t count) const {
    return plan.Allocate({kFourierPairs, OddPitch(count, type_)}, RowMajor(2), type_);
  }

  void AddSteps(Plan& plan) const {
    const TiledLayer& layer = tiling_.layer;
    const int64_t scratch = kTransformScratch * LoopsFor(type_).lanes();
    plan.NeedScratch(std::max(scratch, tiling_.patch_count()) * SizeOf(type_));
    std::vector<std::pair<int64_t, int64_t>> panels;
    ForPanels(layer.weights.columns, type_,
              [&](int64_t first, int64_t width) { panels.emplace_back(first, width); });
    plan.Add(weights_, {}, [=, *this](const Run& run) {
      const TiledLayer& layer = tiling_.layer;
      run.Unwatched().Share(
          panels.size(), weights_.count() * kWorkPerElement, [&](int64_t i, char* own) {
            const auto [first, width] = panels[i];
            run.loops->fourier_weights(
                layer.weights.from(first), in_ * width, layer.height.kernel, layer.width.kernel,
                {run[weights_] + first * in_, weights_.strides[0], in_ * out_row_},
                Address::Of(own, type_));
          });
    });
    plan.Add(layer.out, {layer.x, layer.residual, weights_, points_, sums_},
             [*this](const Run& run) {
               for (int64_t first = 0; first < tiling_.count(); first += batch_)
                 Compute(run, first);
             });
  }

  void Compute(const Run& run, int64_t first) const {
    const TiledLayer& layer = tiling_.layer;
    const int64_t count = std::min(batch_, tiling_.count() - first);
    const int64_t work = kFourierPairs * 8 * count * in_ * out_row_;
    const int64_t in_pitch = points_.strides[0], out_pitch = sums_.strides[0];
    run.Unwatched().Share(count, work, [&](int64_t i, char* scratch) {
      run.loops->fourier_input(run[layer.x], tiling_.Input(first + i), Outputs(layer.width),
                               {run[points_] + i * kRowsOfTile * in_row_, in_pitch, in_row_},
                               Address::Of(scratch, type_));
    });
    // Each row meets the real and then the imaginary weights. The last stage combines the four.
    run.Unwatched().Share(2 * kFourierPairs, work, [&](int64_t index, char*) {
      const int64_t pair = index / 2, part = index % 2;
      run.loops->multiply({run[points_] + pair * in_pitch, nullptr, in_row_, count * kRowsOfTile,
                           kOneRun, 1, in_,
                           run[weights_] + (pair * weights_.strides[0] + part * in_ * out_row_),
                           run[zeros_], nullptr, run[sums_] + (pair * out_pitch + part * out_row_),
                           2 * out_row_, 0, out_row_, kNoEpilogue});
    });
    run.Unwatched().Share(count, work, [&](int64_t i, char* own) {
      const Address scratch = Address::Of(own, type_);
      tiling_.Finish(run, first + i, scratch, [&] {
        return run.loops->fourier_output(
            {run[sums_] + i * kRowsOfTile * 2 * out_row_, out_pitch, out_row_},
            Outputs(layer.width), {run[layer.out], layer.bias, run[layer.residual], layer.epilogue},
            tiling_.Output(first + i), scratch);
      });
    });
  }

  Tiling tiling_;
  Type type_;
  int64_t in_, in_row_, out_row_, batch_;
  Tensor zeros_, weights_, points_, sums_;
};

}  // namespace paddle_kernels::engine
