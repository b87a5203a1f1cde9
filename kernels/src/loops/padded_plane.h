// One channel of an image, laid out so that a sliding window needs no bounds checks and no strides.
//
// The plane is padded, and then split into phases: with a stride of 2, into the four grids of even
// or odd rows and even or odd columns. Under one position of the window, a tap, neighbouring
// outputs now read neighbouring elements. So a tap is one dense run over the whole plane, with a
// few unused elements at the end of each row.
#pragma once

#include "copy.h"

namespace paddle_kernels {
namespace {

class PaddedPlane {
 public:
  PaddedPlane(const Axis& height, const Axis& width, float padding, int64_t scratch_limit)
      : height_(height),
        width_(width),
        pitch_(PhaseLength(width)),
        phase_size_(PhaseLength(height) * pitch_),
        phases_(Phases(height) * Phases(width)),
        fits_(HWY_MAX(1.0 * phase_size_ * phases_ + Slack(), 1.0 * taps()) <= scratch_limit &&
              phases_ <= kMostPhases),
        data_(fits_ ? phase_size_ * phases_ + Slack() : 0),
        taps_(fits_ ? taps() : 0),
        parts_(fits_ ? phases_ : 0) {
    if (!usable()) return;
    Clear(padding);
    LocateTaps();
    LocateParts();
  }

  bool usable() const { return fits_ && data_ && taps_ && parts_; }
  int64_t pitch() const { return pitch_; }
  int64_t taps() const { return height_.kernel * width_.kernel; }
  // What the first output reads under this tap. Taps are in the filter's order.
  float* tap(int64_t index) const { return taps_[index]; }
  // The length of a tap's run. It is safe to read Slack() elements more.
  int64_t run() const { return (height_.out - 1) * pitch_ + width_.out; }
  static int64_t Slack() { return 4 * Width(Wide<float>()); }

  void Clear(float value) { Fill(data_, phase_size_ * phases_ + Slack(), value); }

  // Copies a plane in, and leaves the padding as it is.
  void Read(const float* x) {
    for (const Part* part = parts_; part != parts_ + part_count_; ++part) {
      CopyRows(x + part->offset, height_.stride * width_.in, width_.stride, part->data, pitch_,
               part->rows, part->columns);
    }
  }

  // Copies a plane out, but for the elements that no window can cover.
  void Write(float* out) const {
    for (const Part* part = parts_; part != parts_ + part_count_; ++part) {
      SpreadRows(part->data, pitch_, out + part->offset, height_.stride * width_.in, width_.stride,
                 part->rows, part->columns);
    }
  }

 private:
  static constexpr int64_t kMostPhases = 64 * 64;

  // The rectangle of a phase that is not padding, and where it starts in the plane.
  struct Part {
    float* data;
    int64_t offset, rows, columns;
  };

  // The same along one axis.
  struct Span {
    int64_t in_phase, in_plane, count;
  };

  static int64_t Reach(const Axis& axis) { return (axis.kernel - 1) * axis.dilation; }
  static int64_t Phases(const Axis& axis) { return HWY_MIN(axis.stride, Reach(axis) + 1); }
  static int64_t PhaseLength(const Axis& axis) { return axis.out + Reach(axis) / axis.stride; }

  // How many of a phase's elements come before this position of the unpadded plane.
  static int64_t CountBefore(const Axis& axis, int64_t phase, int64_t position) {
    const int64_t distance = HWY_MAX(position + axis.pad - phase, 0);
    return HWY_MIN((distance + axis.stride - 1) / axis.stride, PhaseLength(axis));
  }

  static Span Unpadded(const Axis& axis, int64_t phase) {
    const int64_t first = CountBefore(axis, phase, 0);
    return {first, first * axis.stride + phase - axis.pad,
            CountBefore(axis, phase, axis.in) - first};
  }

  float* At(int64_t row_phase, int64_t column_phase, int64_t row, int64_t column) const {
    return data_ + (row_phase * Phases(width_) + column_phase) * phase_size_ + row * pitch_ +
           column;
  }

  void LocateTaps() {
    float** tap = taps_;
    for (int64_t y = 0; y <= Reach(height_); y += height_.dilation) {
      for (int64_t x = 0; x <= Reach(width_); x += width_.dilation) {
        *tap++ = At(y % height_.stride, x % width_.stride, y / height_.stride, x / width_.stride);
      }
    }
  }

  void LocateParts() {
    for (int64_t y = 0; y < Phases(height_); ++y) {
      for (int64_t x = 0; x < Phases(width_); ++x) {
        const Span rows = Unpadded(height_, y), columns = Unpadded(width_, x);
        if (rows.count == 0 || columns.count == 0) continue;
        parts_[part_count_++] = {At(y, x, rows.in_phase, columns.in_phase),
                                 rows.in_plane * width_.in + columns.in_plane, rows.count,
                                 columns.count};
      }
    }
  }

  const Axis height_, width_;
  const int64_t pitch_, phase_size_, phases_;
  const bool fits_;
  Scratch<float> data_;
  Scratch<float*> taps_;
  Scratch<Part> parts_;
  int64_t part_count_ = 0;
};

// For each output, folds `total = f(total, value, tap)` over the taps. `out` is laid out as a run
// is, slack included. Several vectors go at once, since each step must wait for the one before.
template <class F>
[[gnu::flatten]] PADDLE_KERNELS_INLINE void FoldTaps(const PaddedPlane& plane, float start,
                                                     float* out, F f) {
  // On RVV, two wide totals and their operands already fill the registers.
  constexpr bool kFour = !kIsRvv;
  const Wide<float> d;
  const int64_t width = Width(d), taps = plane.taps(), run = plane.run();
  for (int64_t i = 0; i < run; i += (kFour ? 4 : 2) * width) {
    auto first = Set(d, start), second = first, third = first, fourth = first;
    for (int64_t tap = 0; tap < taps; ++tap) {
      const float* x = plane.tap(tap) + i;
      first = f(first, LoadU(d, x), tap);
      second = f(second, LoadU(d, x + width), tap);
      if constexpr (kFour) {
        third = f(third, LoadU(d, x + 2 * width), tap);
        fourth = f(fourth, LoadU(d, x + 3 * width), tap);
      }
    }
    StoreU(first, d, out + i);
    StoreU(second, d, out + i + width);
    if constexpr (kFour) {
      StoreU(third, d, out + i + 2 * width);
      StoreU(fourth, d, out + i + 3 * width);
    }
  }
}

}  // namespace
}  // namespace paddle_kernels
