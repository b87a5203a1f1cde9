// The vector loops, on plain pointers and shapes. Nothing here knows of Paddle.
//
// Arrays are dense, in row-major order, and never empty. A loop that returns bool may decline a
// case: it then returns false, and the caller computes the whole output in some other way.
//
// Baseline code and vector code both include this file, so it must define no function. The linker
// could otherwise hand the vector copy to a CPU that cannot run it.
#pragma once

#include <cstdint>

namespace paddle_kernels {

// `a` and `b` are the two parameters that every unary loop takes. Most ignore them.
enum Unary {
  kExp,
  kLog,
  kSin,
  kCos,
  kTanh,
  kSigmoid,
  kRelu,
  kPow,    // x to the power of a
  kScale,  // a * x + b
  // The rest exist for float alone.
  kRelu6,
  kLeakyRelu,    // the larger of x and a * x
  kHardSigmoid,  // a * x + b, held between 0 and 1
  kHardSwish,
  kSilu,
  kGelu,
  kGeluTanh,
  kUnaryCount
};

// kPow is no faster than the C library beyond this magnitude of the exponent.
constexpr int kLargestFastExponent = 16;

// Up to here, three parts of pi / 2 reduce an angle accurately. Beyond, the C library does it.
template <typename T>
constexpr T kLargestFastAngle = sizeof(T) == sizeof(float) ? 0x1p17 : 0x1p23;

enum Binary { kAdd, kSubtract, kMultiply, kDivide, kBinaryCount };

constexpr int kMaxRank = 9;

// A shape, and for two arrays the number of elements between neighbours along each of its axes.
// shapes.h makes these.
struct Walk {
  int rank;
  int64_t size[kMaxRank];
  int64_t x_step[kMaxRank];
  int64_t y_step[kMaxRank];
};

// How a window slides along the height or the width. `pad` is the padding before the first element.
struct Axis {
  int64_t in, out, kernel, stride, pad, dilation;
};

struct Convolution {
  int64_t batch, in_channels, out_channels, groups;
  Axis height, width;
};

// An average either counts the padding that its window covers, or leaves it out.
enum Pooling { kMax, kAverageWithPadding, kAverageWithoutPadding };

// For each output row or column: the two inputs that it lies between, and the second one's weight.
struct Samples {
  int64_t in, out;
  const int32_t* first;
  const int32_t* second;
  const float* weight;
};

// The type of cblas_sgemm.
using Gemm = void (*)(int order, int transpose_a, int transpose_b, int m, int n, int k, float alpha,
                      const float* a, int lda, const float* b, int ldb, float beta, float* c,
                      int ldc);

// An output may be an input of the same size, but may not overlap one otherwise.
template <typename T>
struct ElementLoops {
  void (*unary[kUnaryCount])(const T* x, T* out, int64_t count, T a, T b);
  void (*binary[kBinaryCount])(const T* x, const T* y, T* out, const Walk& broadcast);
  // Declines a NaN, and a row whose maximum is infinite.
  bool (*softmax)(const T* x, T* out, int64_t rows, int64_t columns);
};

// The loops that are not element-wise take arrays of fewer elements than this, so that an offset in
// bytes fits a 32-bit lane, and a size fits BLAS's int.
constexpr int64_t kCountLimit = int64_t{1} << 29;

struct Tiles;

// Images are NCHW. Only batch_norm and layer_norm may write over their input.
struct Loops {
  // The name of the vector instructions that these loops were compiled for.
  const char* target;
  bool has_vectors;
  const Tiles* tiles;

  ElementLoops<float> f32;
  ElementLoops<double> f64;

  // The filter is [out_channels, in_channels / groups, height, width]. Depthwise is included.
  bool (*convolve)(const float* x, const float* filter, float* out, const Convolution&, Gemm);
  // The filter is [in_channels, out_channels / groups, height, width]. In each Axis, `in` is still
  // the size of x.
  bool (*convolve_transposed)(const float* x, const float* filter, float* out, const Convolution&,
                              Gemm);

  // x is [planes, height, width, depth]: depth is 1 for NCHW, and the channels for NHWC.
  bool (*pool)(const float* x, float* out, Pooling, int64_t planes, const Axis& height,
               const Axis& width, int64_t depth);
  // Nearest reads only `first` of the samples.
  void (*resize_nearest)(const float* x, float* out, int64_t planes, const Samples& rows,
                         const Samples& columns);
  bool (*resize_bilinear)(const float* x, float* out, int64_t planes, const Samples& rows,
                          const Samples& columns);

  // x is [outer, channels, inner]. In both norms, scale and bias may be null.
  bool (*batch_norm)(const float* x, const float* mean, const float* variance, const float* scale,
                     const float* bias, float epsilon, float* out, int64_t outer, int64_t channels,
                     int64_t inner);
  // Also writes each row's mean and variance.
  void (*layer_norm)(const float* x, const float* scale, const float* bias, float epsilon,
                     float* out, float* mean, float* variance, int64_t rows, int64_t columns);

  // Copies x, read by the walk's x_step, into a dense array. This is how a transpose is done.
  void (*gather)(const float* x, float* out, const Walk&);
};

// The fastest loops that this CPU can run, chosen on the first call. Null with PADDLE_KERNELS=0,
// and on x86-64 and aarch64 without vectors.
const Loops* UsableLoops();
// The reason, in words. Null if the loops may run.
const char* WhyNoLoops();
extern const bool kHasVectorCode;

}  // namespace paddle_kernels
