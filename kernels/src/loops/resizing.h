// Nearest and bilinear resizing.
#pragma once

#include "lanes.h"

namespace paddle_kernels {
namespace {

// Fills a row with f(load), where load(tag, table) reads the entries for the outputs at hand.
template <class D, class F>
[[gnu::flatten]] PADDLE_KERNELS_INLINE void MapColumns(D d, float* out, int64_t count, F f) {
  int64_t i = 0;
  for (; i + Width(d) <= count; i += Width(d)) {
    StoreU(f([&](auto tag, const auto* table) { return LoadU(tag, table + i); }), d, out + i);
  }
  if (const int64_t rest = count - i; rest > 0) {
    // The unused lanes hold index 0, which is safe to read.
    const auto load = [&](auto tag, const auto* table) { return LoadN(tag, table + i, rest); };
    StoreN(f(load), d, out + i, rest);
  }
}

void ResizeNearest(const float* x, float* out, int64_t planes, const Samples& rows,
                   const Samples& columns) {
  const Medium<float> d;
  const RebindToSigned<decltype(d)> di;
  for (; planes > 0; --planes, x += rows.in * columns.in) {
    for (int64_t i = 0; i < rows.out; ++i, out += columns.out) {
      if (i > 0 && rows.first[i] == rows.first[i - 1]) {
        Map(Wide<float>(), out, columns.out, [](auto v) { return v; }, out - columns.out);
        continue;
      }
      const float* row = x + rows.first[i] * columns.in;
      MapColumns(d, out, columns.out,
                 [&](auto load) { return GatherIndex(d, row, load(di, columns.first)); });
    }
  }
}

template <class D>
PADDLE_KERNELS_INLINE Vec<D> Blend(D d, Vec<D> first, Vec<D> second, Vec<D> weight) {
  return MulAdd(second, weight, Mul(first, Sub(Set(d, 1), weight)));
}

void ResizeRow(const float* row, float* out, const Samples& columns) {
  const Medium<float> d;
  const RebindToSigned<decltype(d)> di;
  MapColumns(d, out, columns.out, [&](auto load) {
    return Blend(d, GatherIndex(d, row, load(di, columns.first)),
                 GatherIndex(d, row, load(di, columns.second)), load(d, columns.weight));
  });
}

bool ResizeBilinear(const float* x, float* out, int64_t planes, const Samples& rows,
                    const Samples& columns) {
  const Medium<float> d;
  if (2 * columns.out > ScratchLimit(planes * rows.in * columns.in)) return false;
  // An output row lies between an even and an odd input row. The last of each is kept, resized.
  const Scratch<float> kept(2 * columns.out);
  if (!kept) return false;
  for (; planes > 0; --planes, x += rows.in * columns.in) {
    int64_t kept_rows[2] = {-1, -1};
    const auto resized = [&](int64_t row) {
      float* place = kept + row % 2 * columns.out;
      if (kept_rows[row % 2] != row) ResizeRow(x + row * columns.in, place, columns);
      kept_rows[row % 2] = row;
      return place;
    };
    for (int64_t i = 0; i < rows.out; ++i, out += columns.out) {
      const float *upper = resized(rows.first[i]), *lower = resized(rows.second[i]);
      const float weight = rows.weight[i];
      const auto blend = [&](auto a, auto b) { return Blend(d, a, b, Set(d, weight)); };
      Map(d, out, columns.out, blend, upper, lower);
    }
  }
  return true;
}

}  // namespace
}  // namespace paddle_kernels
