// The engine's vector loops. Each works on a piece that fits the cache, and allocates nothing.
//
// Images are channels last. A pitch is the distance between rows, and a step that between columns.
// As in loops.h, baseline code and vector code both include this file, so it defines no function.
#pragma once

#include "loops.h"

namespace paddle_kernels {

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

// out = epilogue(x * weights + bias + residual), for the columns from `begin` to `end`.
struct Product {
  const float* x;
  // Where each row starts in x. If this is null, rows are x_pitch apart.
  const int64_t* x_offsets;
  int64_t x_pitch, rows;
  // A row is made of runs of `depth` elements, such as one for each tap of a filter.
  const int64_t* run_offsets;
  int64_t runs, depth;
  // In panels, starting with that of column `begin`. Each has a row for each element of x's row.
  const float* weights;
  // Padded to whole vectors.
  const float* bias;
  // It lies as the output does, and may be null.
  const float* residual;
  float* out;
  int64_t out_pitch, begin, end;
  Epilogue epilogue;
};

// One dense image, and its result. The output's channels are the input's.
struct Depthwise {
  const float* x;
  // [height, width, channels], and [channels].
  const float *weights, *bias;
  float* out;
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
struct TileOutput {
  float* out;
  const float *bias, *residual;
  Epilogue epilogue;
};

// Pairs of frequencies are `pitch` apart, and the real and imaginary parts within one `step` apart.
struct Spectrum {
  float* data;
  int64_t pitch, step;
};

// A matrix whose step is 1, or else 0 to repeat one value along each row.
struct Operand {
  const float* data;
  int64_t pitch, step;
};

struct Block {
  float* data;
  int64_t pitch, rows, columns;
};

// A rectangle of pixels, each of which has its channels side by side.
struct Patch {
  const float* data;
  int64_t pitch, step, rows, columns;
};

struct Tiles {
  const char* target;
  int64_t (*lanes)();
  // A multiple of every tile's height.
  int64_t row_multiple;
  // How wide the next panel of weights is, in vectors.
  int64_t (*panel_vectors)(int64_t vectors_left);
  void (*multiply)(const Product&);

  void (*depthwise)(const Depthwise&, int64_t first_row, int64_t end_row);

  // The transforms of the fast methods. The weights are [height, width, count], and Winograd's
  // points are `pitch` apart. An output transform returns false if the tile must be redone.
  void (*winograd_weights)(const float* taps, int64_t count, int64_t row_of_points, float* points,
                           int64_t pitch);
  void (*winograd_input)(const float* x, const ImageTile&, float* points, int64_t pitch,
                         float* scratch);
  bool (*winograd_output)(const float* points, int64_t pitch, const TileOutput&, const ImageTile&,
                          float* scratch);
  // A tile's second block starts `block` columns after its first.
  void (*fourier_weights)(const float* taps, int64_t count, int64_t height, int64_t width,
                          const Spectrum&, float* scratch);
  void (*fourier_input)(const float* x, const ImageTile&, int64_t block, const Spectrum&,
                        float* scratch);
  bool (*fourier_output)(const Spectrum&, int64_t block, const TileOutput&, const ImageTile&,
                         float* scratch);

  // out = x op y + addend. The addend's data may be null. At most one of x and y has the step 0.
  void (*combine)(Arithmetic, const Operand& x, const Operand& y, const Operand& addend,
                  const Block& out);
  void (*activate)(const Epilogue&, const float* x, int64_t x_pitch, const Block& out);
  void (*copy)(const float* x, int64_t x_pitch, int64_t x_step, const Block& out, int64_t out_step);

  // Each of these three writes one pixel.
  void (*largest)(const Patch&, float* out, int64_t channels);
  void (*average)(const Patch&, float divisor, float* out, int64_t channels);
  // Blends the corners of a patch of two rows and two columns, by the weights of the second ones.
  void (*blend)(const Patch&, float row_weight, float column_weight, float* out, int64_t channels);

  // These three work along dense rows. The scale and the bias may be null.
  void (*sum_rows)(const float* x, float divisor, float* out, int64_t rows, int64_t columns);
  void (*normalize)(const float* x, const float* scale, const float* bias, float epsilon,
                    float* out, int64_t rows, int64_t columns);
  void (*softmax)(const float* x, float* out, int64_t rows, int64_t columns);
};

}  // namespace paddle_kernels
