// Weights in the order in which the product reads them, and the splitting of a product into tasks.
#pragma once

#include "../node.h"

namespace paddle_kernels::engine {

inline int64_t PaddedColumns(int64_t columns, Type type) {
  return RoundUp(columns, LoopsFor(type).lanes());
}

// Calls f(first column, width). A panel of `depth` rows starts at the element first * depth.
template <class F>
void ForPanels(int64_t columns, Type type, const F& f) {
  const EngineLoops& loops = LoopsFor(type);
  const int64_t lanes = loops.lanes();
  for (int64_t first = 0, width; first < columns; first += width) {
    width = loops.panel_vectors(DivideUp(columns - first, lanes)) * lanes;
    f(first, width);
  }
}

// A layer's weights as the model has them, and a scale and a bias for each output channel.
struct Weights {
  Array values;
  // Null stands for ones, and for zeros.
  const float *scale, *bias;
  // What they are packed as.
  Type type;

  static Weights Read(const Field& node) {
    const auto optional = [&](const char* key) {
      return node.has(key) ? static_cast<const float*>(node[key].array().data) : nullptr;
    };
    return {node["weights"].array(), optional("scale"), optional("bias"), node["type"].type()};
  }

  // The biases of the channels channel(0) to channel(columns - 1), padded to whole vectors.
  template <class F>
  Storage PackedBias(int64_t columns, const F& channel) const {
    std::vector<float> biases(PaddedColumns(columns, type));
    for (int64_t n = 0; bias && n < columns; ++n) biases[n] = bias[channel(n)];
    return Converted(biases);
  }

  Storage Converted(const std::vector<float>& numbers) const {
    Storage packed(numbers.size(), type);
    LoopsFor(type).from_float32(numbers.data(), packed.data(), numbers.size());
    return packed;
  }
};

// A matrix, ready to be the right side of a product.
class Panels {
 public:
  // Row k and column n hold the weight at rows[k] + column(n).offset, scaled for that channel.
  struct Column {
    int64_t offset, channel;
  };

  template <class F>
  Panels(const Weights& weights, const std::vector<int64_t>& rows, int64_t columns, const F& column)
      : depth(rows.size()),
        columns(columns),
        values_(depth * PaddedColumns(columns, weights.type), weights.type) {
    std::vector<int64_t> offsets;
    std::vector<float> scales;
    for (int64_t n = 0; n < columns; ++n) {
      offsets.push_back(column(n).offset);
      scales.push_back(weights.scale ? weights.scale[column(n).channel] : 1);
    }
    if (depth > 0) Pack(weights.values, weights.type, rows, offsets, scales);
  }

  Address from(int64_t first_column) const { return values_.data() + first_column * depth; }

  const int64_t depth, columns;

 private:
  void Pack(const Array& source, Type type, const std::vector<int64_t>& rows,
            const std::vector<int64_t>& offsets, const std::vector<float>& scales) {
    // A filter has a channel's taps side by side, but a panel has a tap's channels. So rows that
    // are `period` apart are neighbours in the source, and are packed together.
    const int64_t period = std::find(rows.begin(), rows.end(), rows[0] + 1) - rows.begin();
    std::vector<int64_t> order, from, to(depth);
    for (int64_t start = 0; start < period; ++start) {
      for (int64_t k = start; k < depth; k += period) order.push_back(k), from.push_back(rows[k]);
    }
    // The source is read roughly in its own order and released bit by bit, so that even one huge
    // matrix is never resident twice.
    constexpr int64_t kSlabRows = 64, kElementsBetweenReleases = 1 << 19;
    const bool is_row_major =
        columns < 2 || depth < 2 || rows[1] - rows[0] > offsets[1] - offsets[0];
    const int64_t slab = is_row_major ? kSlabRows : depth;
    std::vector<int32_t> in_panel;
    for (int64_t top = 0, unreleased = 0; top < depth; top += slab) {
      ForPanels(columns, type, [&](int64_t first, int64_t width) {
        const int64_t height = std::min(slab, depth - top),
                      count = std::min(width, columns - first);
        const auto [lowest, highest] =
            std::minmax_element(&offsets[first], &offsets[first] + count);
        Require(*highest - *lowest < kCountLimit, "the rows of a matrix of weights are too long");
        in_panel.clear();
        for (int64_t n = first; n < first + count; ++n) in_panel.push_back(offsets[n] - *lowest);
        for (int64_t k = top; k < top + height; ++k) to[k] = order[k] * width;
        LoopsFor(type).pack({Address::Of(source.data, source.type) + *lowest, &from[top], &to[top],
                             height, in_panel.data(), &scales[first], count,
                             values_.data() + first * depth});
        if ((unreleased += height * count) < kElementsBetweenReleases) return;
        source.Release();
        unreleased = 0;
      });
    }
    source.Release();
  }

  Storage values_;
};

// A row of x that is contiguous.
constexpr int64_t kOneRun[] = {0};

// Cuts each of several products of one size into blocks, which are the tasks.
class Blocking {
 public:
  struct Task {
    int64_t product, row, rows, begin, end;
  };

  Blocking(const Plan& plan, Type type, int64_t products, int64_t rows, int64_t columns,
           int64_t depth)
      : work(products * rows * columns * (depth + kWorkPerElement)),
        products_(products),
        rows_(rows),
        columns_(columns) {
    // Blocks of columns must end where panels do.
    const int64_t narrowest = 4 * LoopsFor(type).lanes(), lowest = LoopsFor(type).row_multiple;
    const auto cut = [&](int64_t height, int64_t width) {
      height = DivideUp(rows, std::max<int64_t>(DivideUp(rows, height), 1));
      height_ = RoundUp(std::max<int64_t>(height, 1), lowest);
      width_ = RoundUp(width, narrowest);
      down_ = DivideUp(rows, height_);
      across_ = std::max<int64_t>(columns / width_, 1);
    };
    // The block's rows of x stay in the cache while all of its panels pass.
    int64_t height =
                std::clamp(kCachedElements / std::max<int64_t>(depth, 1), kTallest / 3, kTallest),
            width = kWidest;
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
  static constexpr int64_t kTallest = 144, kWidest = 256, kTasksEach = 6, kCachedElements = 1 << 16;

  int64_t products_, rows_, columns_, height_, width_, down_, across_;
};

}  // namespace paddle_kernels::engine
