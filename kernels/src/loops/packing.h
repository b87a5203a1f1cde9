// Packing weights into panels. Eager mode does this in every call, so it has to be fast.
#pragma once

#include "channels.h"
#include "copy.h"

namespace paddle_kernels {
namespace {

#ifdef FLOAT16
// Eager mode never packs in float16, so a plain loop serves.
void PackPanel(const Packing& original) {
  const Packing p = original;
  for (int64_t k = 0; k < p.rows; ++k) {
    const float* x = p.x + p.from[k];
    Real* out = p.out + p.to[k];
    for (int64_t n = 0; n < p.columns; ++n) out[n] = Real(x[p.column_offsets[n]] * p.scales[n]);
  }
}
#else
void PackPanel(const Packing& original) {
  const Packing p = original;
  bool has_dense_rows = true;
  for (int32_t n = 0; n < p.columns; ++n) has_dense_rows &= p.column_offsets[n] == n;
  for (int64_t k = 0; k < p.rows;) {
    const float* x = p.x + p.from[k];
    // A filter's weights are dense along a panel's columns, so four rows are transposed at a time.
    bool is_block = kTransposesInRegisters && !has_dense_rows && k + 4 <= p.rows;
    for (int i = 1; i < 4; ++i) is_block = is_block && p.from[k + i] == p.from[k] + i;
    int64_t done = 0;
    if constexpr (kTransposesInRegisters) {
      for (const CappedTag<float, 8> d; is_block && done + Width(d) <= p.columns;
           done += Width(d)) {
        TransposeBlock(
            d, [&](int i) { return x + p.column_offsets[done + i]; },
            [&](int i, auto v) {
              StoreU(Mul(v, LoadU(d, p.scales + done)), d, p.out + p.to[k + i] + done);
            });
      }
    }
    for (const int64_t end = k + (is_block ? 4 : 1); k < end; ++k, ++x) {
      const Medium<float> d;
      float* out = p.out + p.to[k];
      if (has_dense_rows) {
        Map(d, out, p.columns, [](auto v, auto scale) { return Mul(v, scale); }, x, p.scales);
      } else if constexpr (kGathersPay) {
        // No panel is wider than this vector.
        const auto offsets = LoadN(RebindToSigned<Medium<float>>(), p.column_offsets, p.columns);
        StoreN(Mul(GatherIndexN(d, x, offsets, p.columns), LoadN(d, p.scales, p.columns)), d, out,
               p.columns);
      } else {
        for (int64_t n = done; n < p.columns; ++n) out[n] = x[p.column_offsets[n]] * p.scales[n];
      }
    }
  }
}
#endif

}  // namespace
}  // namespace paddle_kernels
