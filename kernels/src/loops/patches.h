// Pooling and bilinear resizing: a rectangle of pixels becomes one.
#pragma once

#include <cfloat>

#include "conversion.h"

namespace paddle_kernels {
namespace {

// As in Paddle, the search starts above minus infinity, and the next value replaces a NaN.
// float16 has no number as low as that.
void LargestInPatch(const Patch& original, Real* out, int64_t channels) {
  const Patch patch = original;
  ForChannels<Medium<Real>>(channels, [&](auto lanes, int64_t channel) PADDLE_KERNELS_LAMBDA {
    auto top = Set(lanes.d, Real(kIsFloat16 ? -__builtin_inff() : -FLT_MAX));
    for (int64_t row = 0; row < patch.rows; ++row) {
      const Real* x = patch.data + row * patch.pitch + channel;
      for (int64_t left = patch.columns; left > 0; --left, x += patch.step) {
        const auto v = lanes.Read(x);
        top = HWY_ARCH_X86 ? Max(top, v) : IfThenElse(Gt(top, v), top, v);
      }
    }
    lanes.Write(top, out + channel);
  });
}

// The sum is in float32 whatever the elements are.
template <typename Out>
void AveragePatch(const Patch& original, float divisor, Out* out, int64_t channels) {
  const Patch patch = original;
  ForChannels<Widenable>(channels, [&](auto lanes, int64_t channel) PADDLE_KERNELS_LAMBDA {
    const auto wide = lanes.wide();
    const auto read = [&](const Real* from)
                          PADDLE_KERNELS_LAMBDA { return Widened(lanes.d, lanes.Read(from)); };
    auto total = Zero(wide.d);
    for (int64_t row = 0, step = patch.step; row < patch.rows; ++row) {
      const Real* x = patch.data + row * patch.pitch + channel;
      int64_t left = patch.columns;
      // Sums of four do not wait for each other.
      for (; left >= 4; left -= 4, x += 4 * step) {
        total = Add(total,
                    Add(Add(read(x), read(x + step)), Add(read(x + 2 * step), read(x + 3 * step))));
      }
      for (; left > 0; --left, x += step) total = Add(total, read(x));
    }
    total = Div(total, Set(wide.d, divisor));
    if constexpr (sizeof(Out) == sizeof(float)) {
      wide.Write(total, out + channel);
    } else {
      lanes.Write(Narrowed(lanes.d, total), out + channel);
    }
  });
}

void BlendPatch(const Patch& patch, float row_weight, float column_weight, Real* out,
                int64_t channels) {
  const Real *upper = patch.data, *lower = upper + patch.pitch;
  const int64_t step = patch.step;
  ForChannels(channels, [&](auto lanes, int64_t i) PADDLE_KERNELS_LAMBDA {
    const auto mix = [&](auto first, auto second, float weight) PADDLE_KERNELS_LAMBDA {
      return MulAdd(second, Splat(lanes.d, weight), Mul(first, Splat(lanes.d, 1 - weight)));
    };
    lanes.Write(
        mix(mix(lanes.Read(upper + i), lanes.Read(upper + step + i), column_weight),
            mix(lanes.Read(lower + i), lanes.Read(lower + step + i), column_weight), row_weight),
        out + i);
  });
}

}  // namespace
}  // namespace paddle_kernels
