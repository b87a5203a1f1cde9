// Winograd's F(4x4, 3x3): 36 products for each 16 outputs, where the direct method takes 144.
//
// The transformed weights are four times the size of the filter, so they are made in each run and
// never kept.
#pragma once

#include "tiling.h"

namespace paddle_kernels::engine {

class Winograd {
 public:
  // With few channels or few tiles, the transforms cost more than they save. Four tiles take fewer
  // instructions, but more time: the transformed weights are then stored for almost no use.
  static bool Pays(const Filter& filter, const Axis& height, const Axis& width) {
    constexpr int64_t kFewestChannels = 16, kFewestTiles = 9;
    for (const Axis& axis : {height, width}) {
      if (axis.kernel != 3 || axis.stride != 1) return false;
    }
    const int64_t tiles =
        Tiling::CountAlong(height, kWinogradOutputs) * Tiling::CountAlong(width, kWinogradOutputs);
    return filter.groups == 1 && tiles >= kFewestTiles && tiles * 8 <= height.out * width.out &&
           std::min(filter.in_channels, filter.out_channels) >= kFewestChannels;
  }

  static void AddSteps(Plan& plan, const TiledLayer& layer) {
    if (layer.out.count() > 0) Winograd(plan, layer).AddSteps(plan);
  }

 private:
  static constexpr int64_t kSide = kWinogradInputs, kPoints = kWinogradPoints;
  // Up to this many filter planes, all transformed weights fit the cache beside a batch of tiles.
  static constexpr int64_t kCachedPlanes = 64 * 64;
  // Up to this many, they may be held in the arena while the layer runs.
  static constexpr int64_t kHeldPlanes = 256 * 256;

  Winograd(Plan& plan, const TiledLayer& layer)
      : tiling_(layer, kWinogradOutputs, kWinogradOutputs),
        type_(layer.x.type),
        in_(layer.x.shape[1]),
        in_row_(PaddedColumns(in_, type_)),
        out_row_(PaddedColumns(layer.weights.columns, type_)),
        zeros_(plan.Zeros(out_row_, type_)) {
    const int64_t tiles = tiling_.count(), planes = in_ * out_row_;
    const int64_t multiple = LoopsFor(type_).row_multiple;
    // A batch of tiles goes through all three stages while it is in the cache. Weights that do not
    // fit there are read once for each batch, so they get larger batches. If there would be only a
    // few, each piece of the weights is instead transformed just before its use.
    holds_weights_ = planes <= kCachedPlanes || (tiles > 128 && planes <= kHeldPlanes);
    const int64_t most = RoundUp(planes <= kCachedPlanes ? 12
                                 : holds_weights_        ? 48
                                                         : 128,
                                 multiple);
    batch_ = RoundUp(DivideUp(tiles, DivideUp(tiles, most)), multiple);
    in_pitch_ = OddPitch(batch_ * in_row_, type_), out_pitch_ = OddPitch(batch_ * out_row_, type_);
    ForPanels(layer.weights.columns, type_,
              [&](int64_t first, int64_t width) { panels_.push_back({first, width}); });
  }

  void AddSteps(Plan& plan) const {
    const TiledLayer& layer = tiling_.layer;
    std::optional<Tensor> weights;
    if (holds_weights_) {
      weights = plan.Allocate({kPoints, in_ * out_row_}, RowMajor(2), type_);
      plan.Add(*weights, {}, [*this, weights](const Run& run) {
        run.Unwatched().Share(
            panels_.size() * kSide, weights->count() * 8, [&](int64_t index, char*) {
              const Panel& panel = panels_[index / kSide];
              const int64_t row = index % kSide, pitch = weights->strides[0];
              TransformWeights(run, panel, row,
                               run[weights] + (row * kSide * pitch + panel.first * in_), pitch);
            });
      });
    }

    const int64_t lanes = LoopsFor(type_).lanes();
    const int64_t scratch = RoundUp(std::max({kTransformScratch * lanes, tiling_.patch_count(),
                                              holds_weights_ ? 0 : kSide * in_ * 4 * lanes}),
                                    kCacheLineBytes);
    const int64_t points = kPoints * (in_pitch_ + out_pitch_);
    const int64_t batches = DivideUp(tiling_.count(), batch_);
    const int64_t work = kPoints * batch_ * in_ * out_row_;
    if (plan.threads == 1 || batches >= 4 * plan.threads) {
      plan.NeedScratch((scratch + points) * SizeOf(type_));
      plan.Add(layer.out, {layer.x, layer.residual, weights}, [=, *this](const Run& run) {
        run.Unwatched().Share(batches, batches * work, [&](int64_t index, char* own) {
          Compute(run, index * batch_, run[weights], Address::Of(own, type_) + scratch,
                  [&](int64_t count, const auto& f) {
                    for (int64_t i = 0; i < count; ++i) f(i, own);
                  });
        });
      });
      return;
    }
    // There are too few batches to give each thread its own, so the threads share each stage.
    const Tensor shared = plan.Allocate({points}, {0}, type_);
    plan.NeedScratch(scratch * SizeOf(type_));
    plan.Add(layer.out, {layer.x, layer.residual, weights, shared}, [=, *this](const Run& run) {
      for (int64_t index = 0; index < batches; ++index) {
        Compute(run, index * batch_, run[weights], run[shared],
                [&](int64_t count, const auto& f) { run.Unwatched().Share(count, work, f); });
      }
    });
  }

  struct Panel {
    int64_t first, width;
  };

  void TransformWeights(const Run& run, const Panel& panel, int64_t row, Address to,
                        int64_t pitch) const {
    run.loops->winograd_weights(tiling_.layer.weights.from(panel.first), in_ * panel.width, row, to,
                                pitch);
  }

  template <class ForEach>
  void Compute(const Run& run, int64_t first, Address weights, Address points,
               const ForEach& for_each) const {
    const TiledLayer& layer = tiling_.layer;
    const int64_t count = std::min(batch_, tiling_.count() - first);
    const Address sums = points + kPoints * in_pitch_;
    const auto multiply = [&](int64_t point, Address panels, int64_t begin, int64_t end) {
      run.loops->multiply({points + point * in_pitch_, nullptr, in_row_, count, kOneRun, 1, in_,
                           panels, run[zeros_], nullptr, sums + point * out_pitch_, out_row_, begin,
                           end, kNoEpilogue});
    };
    for_each(count, [&](int64_t i, char* scratch) {
      run.loops->winograd_input(run[layer.x], tiling_.Input(first + i), points + i * in_row_,
                                in_pitch_, Address::Of(scratch, type_));
    });
    if (holds_weights_) {
      for_each(kPoints, [&](int64_t point, char*) {
        multiply(point, weights + point * in_ * out_row_, 0, out_row_);
      });
    } else {
      for_each(panels_.size() * kSide, [&](int64_t index, char* scratch) {
        const Panel& panel = panels_[index / kSide];
        const Address transformed = Address::Of(scratch, type_);
        const int64_t row = index % kSide, pitch = in_ * panel.width;
        TransformWeights(run, panel, row, transformed, pitch);
        for (int64_t i = 0; i < kSide; ++i) {
          multiply(row * kSide + i, transformed + i * pitch, panel.first,
                   panel.first + panel.width);
        }
      });
    }
    for_each(count, [&](int64_t i, char* own) {
      const Address scratch = Address::Of(own, type_);
      tiling_.Finish(run, first + i, scratch, [&] {
        return run.loops->winograd_output(
            sums + i * out_row_, out_pitch_,
            {run[layer.out], layer.bias, run[layer.residual], layer.epilogue},
            tiling_.Output(first + i), scratch);
      });
    });
  }

  Tiling tiling_;
  Type type_;
  int64_t in_, in_row_, out_row_;
  Tensor zeros_;
  bool holds_weights_;
  int64_t batch_, in_pitch_, out_pitch_;
  std::vector<Panel> panels_;
};

}  // namespace paddle_kernels::engine
