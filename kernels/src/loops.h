// The vector loops, on plain pointers and shapes. Nothing here knows of Paddle.
//
// Arrays are never empty. A pitch is the distance between rows, and a step that between columns.
// Where neither is given, an array is dense and in row-major order. A loop that returns bool may
// decline a case: it then returns false, and the caller computes the whole output in some other
// way.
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
  // The loops take this axis and the last one together, as the rows and columns of a block.
  int row_axis;
};

// How a window slides along the height or the width. `pad` is the padding before the first element.
struct Axis {
  int64_t in, out, kernel, stride, pad, dilation;
};

// An average either counts the padding that its window covers, or leaves it out.
enum Pooling { kMax, kAverageWithPadding, kAverageWithoutPadding };

// An output may be an input of the same size, but may not overlap one otherwise.
template <typename T>
struct ElementLoops {
  void (*unary[kUnaryCount])(const T* x, T* out, int64_t count, T a, T b);
  void (*binary[kBinaryCount])(const T* x, const T* y, T* out, const Walk& broadcast);
  // Declines a NaN, and a row whose maximum is infinite.
  bool (*softmax)(const T* x, T* out, int64_t rows, int64_t columns);
};

// The loops that are not element-wise take arrays of fewer elements than this, so that an offset in
// bytes fits a 32-bit lane.
constexpr int64_t kCountLimit = int64_t{1} << 29;

enum class Activation {
  kNone,
  kRelu,
  kClip,       // between a and b
  kHardSwish,  // six times hardswish: the epilogue's scale divides
  kLeakyRelu,  // with the slope a
  // These need too many registers to run on a tile, so they follow while it is in the cache.
  kSigmoid,
  kSilu,
  kGelu,
  kGeluTanh,
  kTanh,
  kExp,
  kLog,
  kSqrt,
  kRsqrt,
  kPow,  // to the power of a
  kAbs,
  kFloor,
  kSin,
  kCos,
};

enum class Arithmetic { kFirst, kAdd, kSubtract, kMultiply, kDivide, kMax, kMin, kPRelu };

// What happens to a result before it is stored: activation(x) * scale + shift.
struct Epilogue {
  Activation activation;
  float a, b, scale, shift;
};

// In what follows, T is the type of the elements: float32 or float16. The engine knows it only at
// run time, and passes void.

// out = epilogue(x * weights + bias + residual), for the columns from `begin` to `end`.
template <typename T>
struct ProductOf {
  const T* x;
  // Where each row starts in x. If this is null, rows are x_pitch apart.
  const int64_t* x_offsets;
  int64_t x_pitch, rows;
  // A row is made of runs of `depth` elements, such as one for each tap of a filter.
  const int64_t* run_offsets;
  int64_t runs, depth;
  // In panels, starting with that of column `begin`. Each has a row for each element of x's row.
  const T* weights;
  // Padded to whole vectors.
  const T* bias;
  // It has the same layout as the output, and may be null.
  const T* residual;
  T* out;
  int64_t out_pitch, begin, end;
  Epilogue epilogue;
};

// Fills rows of one panel of weights: out[to[k] + n] = x[from[k] + column_offsets[n]] * scales[n].
// It is fastest if `from` counts up by ones. The offsets are at least 0, and below kCountLimit.
template <typename T>
struct PackingOf {
  const float* x;
  const int64_t *from, *to;
  int64_t rows;
  const int32_t* column_offsets;
  const float* scales;
  int64_t columns;
  T* out;
};

// One dense image, and its result. The output's channels are the input's.
template <typename T>
struct DepthwiseOf {
  const T* x;
  // [height, width, channels], and [channels].
  const T *weights, *bias;
  T* out;
  int64_t channels;
  Axis height, width;
  Epilogue epilogue;
};

// Winograd's F(4x4, 3x3), and Fourier transforms of 16 by 16 points. Those have this many pairs of
// opposite frequencies, if the four that are their own opposites count as pairs.
constexpr int kWinogradOutputs = 4, kWinogradInputs = 6, kWinogradPoints = 36;
constexpr int kFourierSide = 16, kFourierPairs = 130;
// The scratch memory that any of their transforms needs, in vectors.
constexpr int kTransformScratch = 1800;

// Where a tile starts in an image, and which of its rows and columns are inside the image.
struct ImageTile {
  int64_t offset, pitch, step, channels;
  int64_t first_row, end_row, first_column, end_column;
};

// A tile's sums become out = epilogue(sum + bias + residual), as in a Product.
template <typename T>
struct TileOutputOf {
  T* out;
  const T *bias, *residual;
  Epilogue epilogue;
};

// Pairs of frequencies are `pitch` apart, and the real and imaginary parts within one `step` apart.
template <typename T>
struct SpectrumOf {
  T* data;
  int64_t pitch, step;
};

// A matrix whose step is 1, or else 0 to repeat one value along each row.
template <typename T>
struct OperandOf {
  const T* data;
  int64_t pitch, step;
};

template <typename T>
struct BlockOf {
  T* data;
  int64_t pitch, rows, columns;
};

// A rectangle of pixels, each of which has its channels side by side.
template <typename T>
struct PatchOf {
  const T* data;
  int64_t pitch, step, rows, columns;
};

// The engine's loops for one type. Each works on a piece that fits the cache, and allocates
// nothing. Images are channels last.
struct EngineLoops {
  int64_t (*lanes)();
  // A multiple of every tile's height.
  int64_t row_multiple;
  // How wide the next panel of weights is, in vectors.
  int64_t (*panel_vectors)(int64_t vectors_left);
  void (*pack)(const PackingOf<void>&);
  void (*multiply)(const ProductOf<void>&);

  void (*depthwise)(const DepthwiseOf<void>&, int64_t first_row, int64_t end_row);

  // The transforms of the fast methods. The weights are [height, width, count], and Winograd's
  // points are `pitch` apart. An output transform returns false if the tile must be redone.
  void (*winograd_weights)(const void* taps, int64_t count, int64_t row_of_points, void* points,
                           int64_t pitch);
  void (*winograd_input)(const void* x, const ImageTile&, void* points, int64_t pitch,
                         void* scratch);
  bool (*winograd_output)(const void* points, int64_t pitch, const TileOutputOf<void>&,
                          const ImageTile&, void* scratch);
  // A tile's second block starts `block` columns after its first.
  void (*fourier_weights)(const void* taps, int64_t count, int64_t height, int64_t width,
                          const SpectrumOf<void>&, void* scratch);
  void (*fourier_input)(const void* x, const ImageTile&, int64_t block, const SpectrumOf<void>&,
                        void* scratch);
  bool (*fourier_output)(const SpectrumOf<void>&, int64_t block, const TileOutputOf<void>&,
                         const ImageTile&, void* scratch);

  // out = x op y + addend. The addend's data may be null. At most one of x and y has the step 0.
  void (*combine)(Arithmetic, const OperandOf<void>& x, const OperandOf<void>& y,
                  const OperandOf<void>& addend, const BlockOf<void>& out);
  void (*activate)(const Epilogue&, const void* x, int64_t x_pitch, const BlockOf<void>& out);
  void (*copy)(const void* x, int64_t x_pitch, int64_t x_step, const BlockOf<void>& out,
               int64_t out_step);

  // Each of these four writes one pixel.
  void (*largest)(const PatchOf<void>&, void* out, int64_t channels);
  void (*average)(const PatchOf<void>&, float divisor, void* out, int64_t channels);
  // The average again, written as float32 whatever the patch holds.
  void (*sum)(const PatchOf<void>&, float divisor, float* out, int64_t channels);
  // Blends the corners of a patch of two rows and two columns, by the weights of the second ones.
  void (*blend)(const PatchOf<void>&, float row_weight, float column_weight, void* out,
                int64_t channels);

  void (*to_float32)(const void* x, float* out, int64_t count);
  void (*from_float32)(const float* x, void* out, int64_t count);
};

// The engine's loops for float32, and those that float16 has no copy of.
struct Loops : EngineLoops {
  // The name of the vector instructions that these loops were compiled for.
  const char* target;
  bool has_vectors;

  // These three work along dense rows. The scale and the bias may be null.
  void (*sum_rows)(const float* x, float divisor, float* out, int64_t rows, int64_t columns);
  void (*normalize)(const float* x, const float* scale, const float* bias, float epsilon,
                    float* out, int64_t rows, int64_t columns);
  void (*softmax)(const float* x, float* out, int64_t rows, int64_t columns);

  // These work on whole arrays, for eager mode. Only the two norms may write over their input.
  ElementLoops<float> f32;
  ElementLoops<double> f64;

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
// The same two for float16, which has loops for RVV with Zvfh and for NEON with FP16. A result that
// is too large for it raises the thread's FE_OVERFLOW.
const EngineLoops* UsableFloat16Loops();
const char* WhyNoFloat16();
extern const bool kHasVectorCode;

}  // namespace paddle_kernels
