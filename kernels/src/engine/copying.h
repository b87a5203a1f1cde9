// Copies between layouts. A node asks for the layout that it needs, and pays only if it differs.
#pragma once

#include <cstring>

#include "grid.h"

namespace paddle_kernels::engine {

inline void Copy(Plan& plan, const Tensor& x, const Tensor& out) {
  if (!HasVectorLoops(x.type)) {
    return WithType(x.type, [&](auto zero) {
      using T = decltype(zero);
      MapElements<T, T>(plan, out, {x}, [](T value) { return value; });
    });
  }
  Grid<2> grid({out, Repeated(x, out.shape)});
  grid.SuitTranspose(1);
  plan.Add(out, {x}, [=](const Run& run) {
    const auto &pitch = grid.rows().strides, &step = grid.columns().strides;
    grid.ForBlocks(run, [&](const auto& at, int64_t rows, int64_t columns) {
      run.loops->copy(run[x] + at[1], pitch[1], step[1],
                      {run[out] + at[0], pitch[0], rows, columns}, step[0]);
    });
  });
}

inline Tensor CopyOf(Plan& plan, const Tensor& x, const Order& order) {
  const Tensor copy = plan.Allocate(x.shape, order, x.type);
  Copy(plan, x, copy);
  return copy;
}

// Gives x as a dense tensor with this layout.
inline Tensor Arrange(Plan& plan, Tensor x, const Order& order) {
  if (!IsDense(x, order)) return CopyOf(plan, x, order);
  x.strides = DenseStrides(x.shape, order);
  return x;
}

// Between float32 and float16. The result has x's layout.
inline Tensor Converted(Plan& plan, const Tensor& original, Type type) {
  if (original.type == type) return original;
  const Order order = OrderOf(original);
  const Tensor x = Arrange(plan, original, order), out = plan.Allocate(x.shape, order, type);
  plan.Add(out, {x}, [=](const Run& run) {
    const EngineLoops& loops = LoopsFor(Type::kFloat16);
    ShareRows(run, x.count(), 1, [&](int64_t first, int64_t count) {
      type == Type::kFloat16 ? loops.from_float32(run[x] + first, run[out] + first, count)
                             : loops.to_float32(run[x] + first, run[out] + first, count);
    });
  });
  return out;
}

inline void AddOutput(Plan& plan, const Tensor& x) {
  if (!plan.TryOutput(x)) plan.TryOutput(CopyOf(plan, x, RowMajor(x.rank())));
}

inline void FillZeros(Address start, int64_t count) {
  std::memset(start, 0, count * start.element_bytes);
}

// A dense image, channels last, that has x at (top, left) and zeros around it.
inline Tensor PadImage(Plan& plan, const Tensor& x, int64_t top, int64_t left, int64_t height,
                       int64_t width) {
  const int64_t rows = x.shape[2], columns = x.shape[3], channels = x.shape[1];
  height = std::max(height, top + rows), width = std::max(width, left + columns);
  if (height == rows && width == columns) return Arrange(plan, x, ChannelsLast());
  const Tensor padded =
      plan.Allocate({x.shape[0], channels, height, width}, ChannelsLast(), x.type);
  plan.Add(padded, {}, [=](const Run& run) {
    // Each gap runs from the end of one of x's rows to the start of the next.
    int64_t gap = 0;
    for (int64_t image = 0; image < x.shape[0]; ++image) {
      for (int64_t row = 0; row < rows; ++row) {
        const int64_t start = ((image * height + top + row) * width + left) * channels;
        FillZeros(run[padded] + gap, start - gap);
        gap = start + columns * channels;
      }
    }
    FillZeros(run[padded] + gap, padded.count() - gap);
  });
  Copy(plan, x, Sliced(Sliced(padded, 2, top, rows), 3, left, columns));
  return padded;
}

}  // namespace paddle_kernels::engine
