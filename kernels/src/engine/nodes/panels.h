// Weights in the order in which the product reads them, and the division of a product into tasks.
#pragma once

#include <cstdlib>
#include <memory>

#include "../node.h"

namespace paddle_kernels::engine {

// Zeros, starting on a cache line.
class AlignedFloats {
 public:
  explicit AlignedFloats(int64_t count)
      : memory_(static_cast<float*>(std::calloc(count + kLine, sizeof(float))), std::free) {
    if (!memory_) throw std::bad_alloc();
  }

  float* data() const {
    const auto address = reinterpret_cast<intptr_t>(memory_.get());
    return reinterpret_cast<float*>(RoundUp(address, kLine * sizeof(float)));
  }

 private:
  std::unique_ptr<float, void (*)(void*)> memory_;
};

inline int64_t PaddedColumns(int64_t columns) { return RoundUp(columns, ChosenTiles().lanes()); }

// Calls f(first column, width). A panel of `depth` rows starts at the element first * depth.
template <class F>
void ForPanels(int64_t columns, const F& f) {
  const Tiles& tiles = ChosenTiles();
  const int64_t lanes = tiles.lanes();
  for (int64_t first = 0, width; first < columns; first += width) {
    width = tiles.panel_vectors(DivideUp(columns - first, lanes)) * lanes;
    f(first, width);
  }
}

// A matrix and its bias, ready to be the right side of a product.
class Panels {
 public:
  // The element in row k and column n is data[rows[k] + column(n).offset] * column(n).scale.
  struct Column {
    int64_t offset;
    float scale, bias;
  };

  template <class F>
  Panels(const float* data, const std::vector<int64_t>& rows, int64_t columns, const F& column)
      : depth(rows.size()), columns(columns), values_((depth + 1) * PaddedColumns(columns)) {
    std::vector<Column> sources;
    ForPanels(columns, [&](int64_t first, int64_t width) {
      sources.clear();
      for (int64_t n = first; n < std::min(first + width, columns); ++n) {
        sources.push_back(column(n));
        values_.data()[n] = sources.back().bias;
      }
      float* to = values_.data() + PaddedColumns(columns) + first * depth;
      for (const int64_t row : rows) {
        float* next = to;
        for (const Column& source : sources) *next++ = data[row + source.offset] * source.scale;
        to += width;
      }
    });
    weights_ = values_.data() + PaddedColumns(columns);
  }

  const float* bias() const { return values_.data(); }
  const float* weights(int64_t first_column = 0) const { return weights_ + first_column * depth; }

  const int64_t depth, columns;

 private:
  AlignedFloats values_;
  const float* weights_;
};

// A row of x that lies in one piece.
constexpr int64_t kOneRun[] = {0};

// Cuts each of several products of one size into blocks, which are the tasks.
class Blocking {
 public:
  struct Task {
    int64_t product, row, rows, begin, end;
  };

  Blocking(const Plan& plan, int64_t products, int64_t rows, int64_t columns, int64_t depth)
      : work(products * rows * columns * (depth + kWorkPerElement)),
        products_(products),
        rows_(rows),
        columns_(columns) {
    // Blocks of columns must end where panels do.
    const int64_t narrowest = 4 * plan.tiles.lanes(), lowest = plan.tiles.row_multiple;
    const auto cut = [&](int64_t height, int64_t width) {
      height = DivideUp(rows, std::max<int64_t>(DivideUp(rows, height), 1));
      height_ = RoundUp(std::max<int64_t>(height, 1), lowest);
      width_ = RoundUp(width, narrowest);
      down_ = DivideUp(rows, height_);
      across_ = std::max<int64_t>(columns / width_, 1);
    };
    int64_t height = kTallest, width = kWidest;
    cut(height, width);
    const auto too_few = [&] { return plan.threads > 1 && count() < kTasksEach * plan.threads; };
    while (too_few() && width > narrowest) cut(height, width /= 2);
    while (too_few() && height > 2 * lowest) cut(height /= 2, width);
  }

  int64_t count() const { return products_ * down_ * across_; }
  int64_t height() const { return height_; }

  Task operator[](int64_t index) const {
    const int64_t across = index % across_, row = index / across_ % down_ * height_;
    return {index / across_ / down_, row, std::min(height_, rows_ - row), across * width_,
            across + 1 == across_ ? columns_ : (across + 1) * width_};
  }

  const int64_t work;

 private:
  // A block's weights are fetched once for this many rows, and its result stays in the cache.
  static constexpr int64_t kTallest = 144, kWidest = 256, kTasksEach = 6;

  int64_t products_, rows_, columns_, height_, width_, down_, across_;
};

}  // namespace paddle_kernels::engine
