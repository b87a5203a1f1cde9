// What the fast methods of convolution share: cutting the image into tiles, and redoing one.
#pragma once

#include "panels.h"
#include "window.h"

namespace paddle_kernels::engine {

// A convolution of stride 1 and one group. The images are dense, and channels last.
struct TiledLayer {
  Tensor x, out;
  std::optional<Tensor> residual;
  Axis height, width;
  const Panels& weights;
  Address bias;
  Epilogue epilogue;
};

// A dilated filter is a plain one on every d-th row and column, so a tile takes pixels that far
// apart. The tiles of the d phases follow each other along each axis.
class Tiling {
 public:
  Tiling(const TiledLayer& layer, int64_t rows, int64_t columns)
      : layer(layer),
        rows_(rows),
        columns_(columns),
        down_(CountAlong(layer.height, rows)),
        across_(CountAlong(layer.width, columns)) {}

  static int64_t CountAlong(const Axis& axis, int64_t outputs) {
    return DivideUp(axis.out, axis.dilation * outputs) * axis.dilation;
  }

  int64_t count() const { return layer.out.shape[0] * down_ * across_; }

  ImageTile Input(int64_t index) const {
    return In(layer.x, index, layer.height.pad, layer.width.pad);
  }
  ImageTile Output(int64_t index) const {
    ImageTile tile = In(layer.out, index, 0, 0);
    tile.end_row = std::min(tile.end_row, rows_);
    tile.end_column = std::min(tile.end_column, columns_);
    return tile;
  }

  // The scratch that Finish needs, in elements.
  int64_t patch_count() const { return patch_rows() * patch_columns() * layer.x.shape[1]; }

  // Runs the last stage, which returns whether the tile is right. An overflow in an earlier stage
  // arrives here as infinity or NaN, and costs only this tile: the direct method often has room
  // where a fast one has not.
  template <class F>
  void Finish(const Run& run, int64_t index, Address scratch, const F& transform) const {
    if (run.is_watched) TakeOverflow();
    if (!transform()) {
      if (run.is_watched) TakeOverflow();
      RedoDirectly(run, index, scratch);
    }
    if (run.is_watched && TakeOverflow()) run.overflowed = true;
  }

  const TiledLayer layer;

 private:
  // A fast method spreads the rounding error of a tile's largest value, or its NaN, over the whole
  // tile. The direct method keeps each output to its own window.
  [[gnu::cold]] void RedoDirectly(const Run& run, int64_t index, Address patch) const {
    const ImageTile from = Input(index), to = Output(index);
    const int64_t in = from.channels, pitch = patch_columns() * in;
    FillZeros(patch, patch_count());
    const int64_t left = std::max<int64_t>(from.first_column, 0);
    const int64_t columns = std::min(from.end_column, patch_columns()) - left;
    for (int64_t row = std::max<int64_t>(from.first_row, 0);
         row < std::min(from.end_row, patch_rows()) && columns > 0; ++row) {
      run.loops->copy(run[layer.x] + (from.offset + row * from.pitch + left * from.step), from.step,
                      1, {patch + (row * pitch + left * in), in, columns, in}, 1);
    }
    int64_t runs[kFourierSide];
    for (int64_t row = 0; row < layer.height.kernel; ++row) runs[row] = row * pitch;
    for (int64_t row = 0; row < to.end_row && to.end_column > 0; ++row) {
      const int64_t corner = to.offset + row * to.pitch;
      run.loops->multiply({patch + row * pitch, nullptr, in, to.end_column, runs,
                           layer.height.kernel, layer.width.kernel * in, layer.weights.from(0),
                           layer.bias, run[layer.residual] + corner, run[layer.out] + corner,
                           to.step, 0, to.channels, layer.epilogue});
    }
  }

  int64_t patch_rows() const { return rows_ + layer.height.kernel - 1; }
  int64_t patch_columns() const { return columns_ + layer.width.kernel - 1; }

  ImageTile In(const Tensor& image, int64_t index, int64_t top, int64_t left) const {
    const int64_t down = layer.height.dilation, across = layer.width.dilation;
    const int64_t line = index / across_;
    const int64_t row = Start(line % down_, rows_, down) - top;
    const int64_t column = Start(index % across_, columns_, across) - left;
    return {line / down_ * image.strides[0] + row * image.strides[2] + column * image.strides[3],
            image.strides[2] * down,
            image.strides[3] * across,
            image.shape[1],
            Steps(-row, down),
            Steps(image.shape[2] - row, down),
            Steps(-column, across),
            Steps(image.shape[3] - column, across)};
  }

  static int64_t Start(int64_t tile, int64_t outputs, int64_t dilation) {
    return dilation == 1 ? tile * outputs : tile / dilation * dilation * outputs + tile % dilation;
  }
  static int64_t Steps(int64_t distance, int64_t dilation) {
    return dilation == 1 || distance <= 0 ? distance : DivideUp(distance, dilation);
  }

  int64_t rows_, columns_, down_, across_;
};

// A pitch of an odd number of cache lines keeps a tile's points out of one set of the cache.
inline int64_t OddPitch(int64_t count, Type type) {
  const int64_t line = kCacheLineBytes / SizeOf(type);
  return RoundUp(count, line) | line;
}

}  // namespace paddle_kernels::engine
