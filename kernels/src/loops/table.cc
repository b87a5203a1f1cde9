// This file is compiled once for each instruction set. Its one public symbol is a constant, because
// an initializer would run on every CPU.
#include "../tiles/arithmetic.h"
#include "../tiles/depthwise.h"
#include "../tiles/fourier.h"
#include "../tiles/patches.h"
#include "../tiles/product.h"
#include "../tiles/rows.h"
#include "../tiles/winograd.h"
#include "convolution.h"
#include "normalization.h"
#include "pooling.h"
#include "resizing.h"
#include "unary.h"
#include "walk.h"

namespace paddle_kernels {
namespace {

template <typename T>
constexpr ElementLoops<T> MakeElementLoops() {
  ElementLoops<T> loops{};
  loops.unary[kExp] = UnaryLoop<kExp, Medium<T>>;
  loops.unary[kLog] = UnaryLoop<kLog, Medium<T>>;
  loops.unary[kSin] = SinOrCosLoop<false>;
  loops.unary[kCos] = SinOrCosLoop<true>;
  loops.unary[kTanh] = UnaryLoop<kTanh, Medium<T>>;
  loops.unary[kSigmoid] = UnaryLoop<kSigmoid, Medium<T>>;
  loops.unary[kRelu] = QuickUnaryLoop<kRelu, Wide<T>>;
  loops.unary[kPow] = PowLoop;
  loops.unary[kScale] = QuickUnaryLoop<kScale, Wide<T>>;
  if constexpr (sizeof(T) == sizeof(float)) {
    loops.unary[kRelu6] = QuickUnaryLoop<kRelu6, Medium<T>>;
    loops.unary[kLeakyRelu] = QuickUnaryLoop<kLeakyRelu, Medium<T>>;
    loops.unary[kHardSigmoid] = QuickUnaryLoop<kHardSigmoid, Medium<T>>;
    loops.unary[kHardSwish] = QuickUnaryLoop<kHardSwish, Medium<T>>;
    loops.unary[kSilu] = UnaryLoop<kSilu, Medium<T>>;
    loops.unary[kGelu] = UnaryLoop<kGelu, Medium<T>>;
    loops.unary[kGeluTanh] = UnaryLoop<kGeluTanh, Medium<T>>;
  }
  loops.binary[kAdd] = BinaryLoop<kAdd>;
  loops.binary[kSubtract] = BinaryLoop<kSubtract>;
  loops.binary[kMultiply] = BinaryLoop<kMultiply>;
  loops.binary[kDivide] = BinaryLoop<kDivide>;
  loops.softmax = Softmax;
  return loops;
}

int64_t LanesOfFloat() { return Width(Single()); }

constexpr const char* kTarget = kIsScalar       ? "none (plain rv64gc)"
                                : kIsRvv        ? "RVV 1.0"
                                : !HWY_ARCH_X86 ? "NEON"
                                : kFewRegisters ? "AVX2"
                                                : "AVX-512";

constexpr Tiles kTiles = {
    kTarget,         LanesOfFloat,  kRowMultiple,   PanelVectors,   Multiply,     ConvolveDepthwise,
    WinogradWeights, WinogradInput, WinogradOutput, FourierWeights, FourierInput, FourierOutput,
    Combine,         Activate,      CopyBlock,      LargestInPatch, AveragePatch, BlendPatch,
    SumRows,         NormalizeRows, SoftmaxOfRows};

}  // namespace

extern constexpr Loops TABLE = {kTarget,
                                !kIsScalar,
                                &kTiles,
                                MakeElementLoops<float>(),
                                MakeElementLoops<double>(),
                                Convolve,
                                ConvolveTransposed,
                                Pool,
                                ResizeNearest,
                                ResizeBilinear,
                                BatchNorm,
                                LayerNorm,
                                Gather};

}  // namespace paddle_kernels
