// The engine's vector loops. Each works on a piece that fits the cache, and allocates nothing.
//
// Images are channels last. A pitch is the distance between rows, and a step that between columns.
// As in loops.h, baseline code and vector code both include this file, so it defines no function.
#pragma once

#include "loops.h"

namespace paddle_kernels {

// paddle_kernels/engine/nodes.py has the same numbers, here and for Arithmetic.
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
  kSqrt,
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

// Winograd's F(4x4, 3x3) samples at 0, at infinity, and at plus and minus these two.
// They lose less precision than the usual 1 and 2.
constexpr float kWinogradNear = 0.625f, kWinogradFar = 1.5f;
constexpr int kWinogradOutputs = 4, kWinogradInputs = 6, kWinogradPoints = 36;

// Where a tile starts in a dense image, and which of its rows and columns lie inside the image.
struct WinogradTile {
  int64_t offset, row_pitch, channels;
  int64_t first_row, end_row, first_column, end_column;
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

  // Both need scratch for kWinogradPoints pairs of vectors. Points are `pitch` apart.
  void (*winograd_input)(const float* x, const WinogradTile&, float* points, int64_t pitch,
                         float* scratch);
  // Returns whether every sum was finite.
  bool (*winograd_output)(const float* points, int64_t pitch, const float* bias,
                          const float* residual, const Epilogue&, float* out, const WinogradTile&,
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
  void (*mean)(const float* x, float* out, int64_t rows, int64_t columns);
  void (*normalize)(const float* x, const float* scale, const float* bias, float epsilon,
                    float* out, int64_t rows, int64_t columns);
  void (*softmax)(const float* x, float* out, int64_t rows, int64_t columns);
};

}  // namespace paddle_kernels
