// Walks over several tensors of one shape, in blocks of rows and columns that fit the cache.
#pragma once

#include <array>
#include <utility>

#include "plan.h"

namespace paddle_kernels::engine {

template <int kTensors>
class Grid {
 public:
  using Offsets = std::array<int64_t, kTensors>;
  struct Line {
    int64_t size;
    Offsets strides;
  };

  // The walk follows the first tensor's layout. Neighbouring axes are merged where every tensor
  // has one stride for both.
  explicit Grid(const std::array<Tensor, kTensors>& tensors) {
    const Order order = OrderOf(tensors[0]);
    for (int i = order.rank() - 1; i >= 0; --i) {
      Line line{tensors[0].shape[order[i]], {}};
      if (line.size == 1) continue;
      bool joins = count_ > 0;
      for (int t = 0; t < kTensors; ++t) {
        line.strides[t] = tensors[t].strides[order[i]];
        joins = joins && line.strides[t] == lines_[count_ - 1].size * lines_[count_ - 1].strides[t];
      }
      if (joins) {
        lines_[count_ - 1].size *= line.size;
      } else {
        lines_[count_++] = line;
      }
    }
    for (; count_ < 2; ++count_) lines_[count_].size = 1, lines_[count_].strides.fill(1);
    if (count_ > 2 && rows().size < kShort && lines_[2].size > rows().size) TakeAsRows(2);
  }

  const Line& columns() const { return lines_[0]; }
  const Line& rows() const { return lines_[1]; }

  // If tensor t is being transposed, its dense axis becomes the block's rows. A block then uses the
  // whole of each cache line that it reads.
  void SuitTranspose(int t) {
    for (int i = 2; i < count_ && columns().strides[t] > 1; ++i) {
      if (lines_[i].strides[t] == 1) TakeAsRows(i);
    }
    if (columns().size < kShort && rows().size > columns().size) std::swap(lines_[0], lines_[1]);
  }

  // Calls f(offsets, rows, columns) for each block.
  template <class F>
  void ForBlocks(const Run& run, const F& f) const {
    const int64_t height = rows().size, width = columns().size;
    const int64_t block_width = std::min(width, height < kTall ? kBlock / height : kBlock / kTall);
    const int64_t block_height = std::min(height, kBlock / block_width);
    const int64_t across = DivideUp(width, block_width), down = DivideUp(height, block_height);
    int64_t planes = 1;
    for (int i = 2; i < count_; ++i) planes *= lines_[i].size;
    const int64_t work = planes * height * width * kWorkPerElement;
    run.Share(planes * down * across, work, [&](int64_t index, char*) {
      const int64_t column = index % across * block_width;
      const int64_t row = index / across % down * block_height;
      Offsets offsets{};
      const auto advance = [&](const Line& line, int64_t by) {
        for (int t = 0; t < kTensors; ++t) offsets[t] += by * line.strides[t];
      };
      advance(columns(), column), advance(rows(), row);
      index /= across * down;
      for (int i = 2; i < count_; index /= lines_[i++].size) {
        advance(lines_[i], index % lines_[i].size);
      }
      f(offsets, std::min(block_height, height - row), std::min(block_width, width - column));
    });
  }

 private:
  static constexpr int64_t kBlock = 4096, kTall = 16, kShort = 8;

  void TakeAsRows(int line) { std::swap(lines_[1], lines_[line]); }

  // Innermost first.
  Line lines_[kMostAxes];
  int count_ = 0;
};

// out = f(inputs...), element by element and with broadcasting, for types without vector loops.
template <typename Out, typename... In, class F, size_t... kIndex>
void MapElements(Plan& plan, const Tensor& out, const Tensors& inputs, F f,
                 std::index_sequence<kIndex...>) {
  const Grid<1 + sizeof...(In)> grid({out, Repeated(inputs[kIndex], out.shape)...});
  plan.Add(out, {inputs[kIndex]...}, [=](const Run& run) {
    const auto pitch = grid.rows().strides, step = grid.columns().strides;
    grid.ForBlocks(run, [&](const auto& at, int64_t rows, int64_t columns) {
      for (int64_t row = 0; row < rows; ++row) {
        [&](Out* to, const In*... from) {
          for (int64_t i = 0; i < columns; ++i) to[i * step[0]] = f(from[i * step[1 + kIndex]]...);
        }(run[out] + (at[0] + row * pitch[0]),
          run[inputs[kIndex]] + (at[1 + kIndex] + row * pitch[1 + kIndex])...);
      }
    });
  });
}

template <typename Out, typename... In, class F>
void MapElements(Plan& plan, const Tensor& out, const Tensors& inputs, F f) {
  MapElements<Out, In...>(plan, out, inputs, f, std::index_sequence_for<In...>());
}

// Calls f(first row, rows) on blocks of whole rows.
template <class F>
void ShareRows(const Run& run, int64_t rows, int64_t columns, const F& f) {
  const int64_t height = DivideUp(2048, columns);
  run.Share(DivideUp(rows, height), rows * columns * 2 * kWorkPerElement,
            [&](int64_t i, char*) { f(i * height, std::min(height, rows - i * height)); });
}

}  // namespace paddle_kernels::engine
