// Winograd's F(4x4, 3x3): 36 products for each 16 outputs, where the direct method takes 144.
#pragma once

#include <atomic>

#include "panels.h"
#include "window.h"

namespace paddle_kernels::engine {

class Winograd {
 public:
  // The images are dense, and channels last.
  struct Layer {
    Tensor x, out;
    std::optional<Tensor> residual;
    int64_t top, left;
    Epilogue epilogue;
  };

  Winograd() = default;
  ~Winograd() { delete weights_.load(); }

  // With few channels the transforms cost more than they save. With few tiles, so does reading
  // weights that are four times as large.
  static bool Pays(const Filter& filter, const Shape& out) {
    constexpr int64_t kFewestChannels = 16, kFewestTiles = 9;
    for (const Window& window : {filter.height, filter.width}) {
      if (window.kernel != 3 || window.stride != 1 || window.dilation != 1) return false;
    }
    const int64_t tiles = TilesAlong(out[2]) * TilesAlong(out[3]);
    return filter.groups == 1 && tiles >= kFewestTiles && tiles * 8 <= out[2] * out[3] &&
           std::min(filter.in_channels, filter.out_channels) >= kFewestChannels;
  }

  void Lay(Plan& plan, const Panels& direct, const Layer& layer) const {
    const int64_t in = layer.x.shape[1], out = direct.columns;
    const int64_t tiles =
        layer.out.shape[0] * TilesAlong(layer.out.shape[2]) * TilesAlong(layer.out.shape[3]);
    if (tiles == 0) return;
    // A batch of tiles goes through all three stages while it is in the cache. Weights that do not
    // fit there are read once for each batch, so they get larger ones.
    const int64_t most = RoundUp(in * out <= 64 * 64 ? 12 : 48, plan.tiles.row_multiple);
    const int64_t size = RoundUp(DivideUp(tiles, DivideUp(tiles, most)), plan.tiles.row_multiple);
    const Batch batch{layer, direct, Weights(direct), plan.tiles, size};
    const int64_t batches = DivideUp(tiles, size), work = kWinogradPoints * size * in * out;

    if (plan.threads == 1 || batches >= 4 * plan.threads) {
      plan.NeedScratch(batch.scratch_floats() + batch.point_floats());
      plan.Add(layer.out, {layer.x, layer.residual}, [=](const Run& run) {
        run.Share(batches, batches * work, [&](int64_t index, float* scratch) {
          batch.Compute(run, index * size, tiles, scratch + batch.scratch_floats(),
                        [&](int64_t count, const auto& f) {
                          for (int64_t i = 0; i < count; ++i) f(i, scratch);
                        });
        });
      });
      return;
    }
    // There are too few batches to go round, so the threads share each stage.
    const Tensor points = plan.Allocate({batch.point_floats()}, {0});
    plan.NeedScratch(batch.scratch_floats());
    plan.Add(layer.out, {layer.x, layer.residual, points}, [=](const Run& run) {
      for (int64_t first = 0; first < tiles; first += size) {
        batch.Compute(run, first, tiles, run[points],
                      [&](int64_t count, const auto& f) { run.Share(count, work, f); });
      }
    });
  }

 private:
  static int64_t TilesAlong(int64_t size) { return DivideUp(size, kWinogradOutputs); }

  struct Batch {
    Layer layer;
    const Panels& direct;
    // Panels for each point, and then zeros for a bias.
    const float* weights;
    const Tiles& tiles;
    int64_t size;

    int64_t in = layer.x.shape[1], in_row = PaddedColumns(in),
            out_row = PaddedColumns(direct.columns);
    // The extra line keeps a tile's 36 points out of one set of the cache.
    int64_t in_pitch = (RoundUp(size * in_row, kLine) | kLine);
    int64_t out_pitch = (RoundUp(size * out_row, kLine) | kLine);

    int64_t point_floats() const { return kWinogradPoints * (in_pitch + out_pitch); }
    int64_t scratch_floats() const {
      return RoundUp(kWinogradPoints * std::max(2 * tiles.lanes(), in), kLine);
    }

    WinogradTile TileOf(const Tensor& image, int64_t index, int64_t top, int64_t left) const {
      const int64_t across = TilesAlong(layer.out.shape[3]), down = TilesAlong(layer.out.shape[2]);
      const int64_t row = index / across % down * kWinogradOutputs - top;
      const int64_t column = index % across * kWinogradOutputs - left;
      return {index / across / down * image.strides[0] + row * image.strides[2] +
                  column * image.strides[3],
              image.strides[2],
              image.shape[1],
              -row,
              image.shape[2] - row,
              -column,
              image.shape[3] - column};
    }

    template <class ForEach>
    void Compute(const Run& run, int64_t first, int64_t end, float* points,
                 const ForEach& for_each) const {
      const int64_t count = std::min(size, end - first);
      float* sums = points + kWinogradPoints * in_pitch;
      for_each(count, [&](int64_t i, float* scratch) {
        tiles.winograd_input(run[layer.x], TileOf(layer.x, first + i, layer.top, layer.left),
                             points + i * in_row, in_pitch, scratch);
      });
      for_each(kWinogradPoints, [&](int64_t point, float*) {
        tiles.multiply({points + point * in_pitch, nullptr, in_row, count, kOneRun, 1, in,
                        weights + point * in * out_row, weights + kWinogradPoints * in * out_row,
                        nullptr, sums + point * out_pitch, out_row, 0, out_row, kNoEpilogue});
      });
      for_each(count, [&](int64_t i, float* scratch) {
        if (!tiles.winograd_output(sums + i * out_row, out_pitch, direct.bias(),
                                   run[layer.residual], layer.epilogue, run[layer.out],
                                   TileOf(layer.out, first + i, 0, 0), scratch)) {
          RedoDirectly(run, first + i, scratch);
        }
      });
    }

    // The transforms spread one NaN or infinity over a whole tile, which the direct method does
    // not.
    [[gnu::cold]] void RedoDirectly(const Run& run, int64_t index, float* patch) const {
      constexpr int64_t kSide = kWinogradInputs, kOutputs = kWinogradOutputs;
      const WinogradTile from = TileOf(layer.x, index, layer.top, layer.left);
      const WinogradTile to = TileOf(layer.out, index, 0, 0);
      std::fill_n(patch, kWinogradPoints * in, 0.f);
      for (int64_t point = 0; point < kWinogradPoints; ++point) {
        const int64_t row = point / kSide, column = point % kSide;
        if (row < from.first_row || row >= from.end_row) continue;
        if (column < from.first_column || column >= from.end_column) continue;
        std::copy_n(run[layer.x] + from.offset + row * from.row_pitch + column * in, in,
                    patch + point * in);
      }
      const int64_t runs[] = {0, kSide * in, 2 * kSide * in};
      for (int64_t row = 0; row < std::min(to.end_row, kOutputs); ++row) {
        const int64_t corner = to.offset + row * to.row_pitch;
        tiles.multiply({patch + row * kSide * in, nullptr, in, std::min(to.end_column, kOutputs),
                        runs, 3, 3 * in, direct.weights(), direct.bias(),
                        layer.residual ? run[layer.residual] + corner : nullptr,
                        run[layer.out] + corner, to.channels, 0, to.channels, layer.epilogue});
      }
    }
  };

  // Three taps along one axis become six points, for `count` filters at once.
  static void Transform(const float* taps, int64_t tap_pitch, float* points, int64_t point_pitch,
                        int64_t count) {
    constexpr float kNear = kWinogradNear, kFar = kWinogradFar;
    constexpr float kGap = kFar * kFar - kNear * kNear;
    constexpr float kZeroScale = 1 / (kNear * kNear * kFar * kFar);
    constexpr float kNearScale = -1 / (2 * kNear * kNear * kGap);
    constexpr float kFarScale = 1 / (2 * kFar * kFar * kGap);
    // Panels are whole vectors wide, so four filters at a time leave none over.
    using Four = float __attribute__((vector_size(16), aligned(4)));
    for (int64_t i = 0; i < count; i += 4) {
      const auto tap = [&](int n) {
        return *reinterpret_cast<const Four*>(taps + n * tap_pitch + i);
      };
      const auto point = [&](int n) {
        return reinterpret_cast<Four*>(points + n * point_pitch + i);
      };
      const Four a = tap(0), b = tap(1), c = tap(2);
      const Four near = a + c * (kNear * kNear), far = a + c * (kFar * kFar);
      *point(0) = a * kZeroScale;
      *point(1) = (near + b * kNear) * kNearScale;
      *point(2) = (near - b * kNear) * kNearScale;
      *point(3) = (far + b * kFar) * kFarScale;
      *point(4) = (far - b * kFar) * kFarScale;
      *point(5) = c;
    }
  }

  // Made on first use, since a layer that only sees small images never needs them. Callers that
  // race each make a copy and one is kept, so no lock is held for that long.
  const float* Weights(const Panels& direct) const {
    if (const AlignedFloats* ready = weights_) return ready->data();
    const int64_t in = direct.depth / 9, padded = PaddedColumns(direct.columns),
                  pitch = in * padded;
    auto made = std::make_unique<AlignedFloats>(kWinogradPoints * pitch + padded);
    ForPanels(direct.columns, [&](int64_t first, int64_t width) {
      const int64_t count = in * width;
      std::vector<float> half(kWinogradInputs * 3 * count);
      Transform(direct.weights(first), 3 * count, half.data(), 3 * count, 3 * count);
      for (int64_t row = 0; row < kWinogradInputs; ++row) {
        Transform(&half[row * 3 * count], count,
                  made->data() + row * kWinogradInputs * pitch + first * in, pitch, count);
      }
    });
    AlignedFloats* none = nullptr;
    if (weights_.compare_exchange_strong(none, made.get())) made.release();
    return weights_.load()->data();
  }

  mutable std::atomic<AlignedFloats*> weights_{nullptr};
};

}  // namespace paddle_kernels::engine
