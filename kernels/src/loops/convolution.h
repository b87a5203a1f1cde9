// Convolutions. Depthwise ones are computed here. For the rest, BLAS does the multiplying.
#pragma once

#include "convolution_sizes.h"
#include "plane_winograd.h"

namespace paddle_kernels {
namespace {

constexpr int64_t kCachedFloats = 128 << 10, kPixelsPerChannel = 8;

bool IsPointwise(const Axis& axis) {
  return axis.kernel == 1 && axis.stride == 1 && axis.pad == 0 && axis.in == axis.out;
}

bool ConvolvePlanes(const float* x, const float* filter, float* out, const Convolution& c) {
  const Wide<float> d;
  PaddedPlane plane(c.height, c.width, 0, ScratchLimit(c));
  // Under a filter nearly as wide as the image, most of a run would be thrown away.
  if (!plane.usable() || plane.run() > 16 * OutPlane(c)) return false;
  const Scratch<float> sums(plane.run() + plane.Slack());
  if (!sums) return false;
  const int64_t multiplier = c.out_channels / c.in_channels;
  for (int64_t image = 0; image < c.batch; ++image) {
    const float* weights = filter;
    for (int64_t channel = 0; channel < c.in_channels; ++channel, x += InPlane(c)) {
      plane.Read(x);
      for (int64_t i = 0; i < multiplier; ++i, weights += Taps(c), out += OutPlane(c)) {
        FoldTaps(plane, 0, sums, [&](auto sum, auto v, int64_t tap) {
          return MulAdd(v, Set(d, weights[tap]), sum);
        });
        CopyRows(sums, plane.pitch(), 1, out, c.width.out, c.height.out, c.width.out);
      }
    }
  }
  return true;
}

void ConvolvePointwise(const float* x, const float* filter, float* out, const Convolution& c,
                       Gemm gemm) {
  const int64_t ins = c.in_channels / c.groups, outs = c.out_channels / c.groups;
  const int64_t pixels = InPlane(c);
  for (int64_t i = 0; i < c.batch * c.groups; ++i, x += ins * pixels, out += outs * pixels) {
    gemm(kRowMajor, kAsIs, kAsIs, outs, pixels, ins, 1, filter + i % c.groups * outs * ins, ins, x,
         pixels, 0, out, pixels);
  }
}

// im2col and a matrix product, for one band of output rows at a time.
bool ConvolveInBands(const float* x, const float* filter, float* out, const Convolution& c,
                     Gemm gemm) {
  const int64_t ins = c.in_channels / c.groups, outs = c.out_channels / c.groups;
  const int64_t depth = ins * Taps(c);
  // A small band stays in the cache. But BLAS repacks the filter for each, so a band should hold
  // several times as many pixels as there are output channels.
  const int64_t wanted = HWY_MAX(kCachedFloats / depth, kPixelsPerChannel * outs);
  const int64_t most_rows =
      HWY_MIN(DivideUp(wanted, c.width.out), ScratchLimit(c) / depth / c.width.out);
  if (most_rows == 0) return false;
  const int64_t rows = EvenShare(c.height.out, most_rows);
  const int64_t dense = rows * c.width.out, aligned = RoundUp(dense, kLine);
  const int64_t pitch = dense > kLine && depth * aligned <= ScratchLimit(c) ? aligned : dense;
  const Scratch<float> columns(depth * pitch);
  if (!columns) return false;

  for (int64_t top = 0; top < c.height.out; top += rows) {
    const Axis band = Band(c.height, top, rows);
    PaddedPlane plane(band, c.width, 0, ScratchLimit(c));
    if (!plane.usable()) return false;
    const int64_t pixels = band.out * c.width.out;
    for (int64_t i = 0; i < c.batch * c.groups; ++i) {
      float* row = columns;
      for (int64_t channel = 0; channel < ins; ++channel) {
        plane.Read(x + (i * ins + channel) * InPlane(c));
        for (int64_t tap = 0; tap < Taps(c); ++tap, row += pitch) {
          CopyRows(plane.tap(tap), plane.pitch(), 1, row, c.width.out, band.out, c.width.out);
        }
      }
      gemm(kRowMajor, kAsIs, kAsIs, outs, pixels, depth, 1, filter + i % c.groups * outs * depth,
           depth, columns, pitch, 0, out + i * outs * OutPlane(c) + top * c.width.out, OutPlane(c));
    }
  }
  return true;
}

bool Convolve(const float* x, const float* filter, float* out, const Convolution& c, Gemm gemm) {
  // From a few filters a channel, a matrix product is faster.
  if (c.groups == c.in_channels && c.out_channels <= 4 * c.in_channels) {
    if (ConvolvePlanes(x, filter, out, c)) return true;
  }
  if (IsPointwise(c.height) && IsPointwise(c.width)) {
    ConvolvePointwise(x, filter, out, c, gemm);
    return true;
  }
  return ConvolveInTiles(x, filter, out, c, gemm) || ConvolveInBands(x, filter, out, c, gemm);
}

Axis Reversed(Axis axis) {
  return {axis.out, axis.in, axis.kernel, axis.stride, axis.pad, axis.dilation};
}

// col2im: adds what each tap contributes into a plane.
void AddTaps(const float* columns, PaddedPlane& plane, int64_t rows, int64_t width) {
  for (int64_t tap = 0; tap < plane.taps(); ++tap) {
    float* sums = plane.tap(tap);
    for (int64_t row = 0; row < rows; ++row, sums += plane.pitch(), columns += width) {
      Map(Wide<float>(), sums, width, [](auto a, auto b) { return Add(a, b); }, sums, columns);
    }
  }
}

// A matrix product and col2im, for as many output channels at a time as the scratch memory holds.
bool ConvolveTransposed(const float* x, const float* filter, float* out, const Convolution& c,
                        Gemm gemm) {
  const int64_t ins = c.in_channels / c.groups, outs = c.out_channels / c.groups;
  const int64_t taps = Taps(c), pixels = InPlane(c);
  const int64_t at_once = HWY_MIN(outs, ScratchLimit(c) / taps / pixels);
  if (at_once == 0) return false;
  PaddedPlane plane(Reversed(c.height), Reversed(c.width), 0, ScratchLimit(c));
  const Scratch<float> columns(at_once * taps * pixels);
  if (!plane.usable() || !columns) return false;

  for (int64_t i = 0; i < c.batch * c.groups; ++i, x += ins * pixels) {
    const float* weights = filter + i % c.groups * ins * outs * taps;
    for (int64_t first = 0; first < outs; first += at_once) {
      const int64_t count = HWY_MIN(at_once, outs - first);
      gemm(kRowMajor, kTransposed, kAsIs, count * taps, pixels, ins, 1, weights + first * taps,
           outs * taps, x, pixels, 0, columns, pixels);
      for (int64_t channel = 0; channel < count; ++channel, out += OutPlane(c)) {
        plane.Clear(0);
        AddTaps(columns + channel * taps * pixels, plane, c.height.in, c.width.in);
        Fill(out, OutPlane(c), 0);
        plane.Write(out);
      }
    }
  }
  return true;
}

}  // namespace
}  // namespace paddle_kernels
