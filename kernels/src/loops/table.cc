// This file is compiled once for each instruction set. Its one public symbol is a constant, because
// an initializer would run on every CPU.
#include "engine_table.h"
#include "normalization.h"
#include "rows.h"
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

constexpr const char* kTarget = kIsScalar       ? "none (plain rv64gc)"
                                : kIsRvv        ? "RVV 1.0"
                                : !HWY_ARCH_X86 ? "NEON"
                                : kFewRegisters ? "AVX2"
                                                : "AVX-512";

constexpr Loops MakeLoops() {
  Loops loops{MakeEngineLoops()};
  loops.target = kTarget;
  loops.has_vectors = !kIsScalar;
  loops.sum_rows = SumRows;
  loops.normalize = NormalizeRows;
  loops.softmax = SoftmaxOfRows;
  loops.f32 = MakeElementLoops<float>();
  loops.f64 = MakeElementLoops<double>();
  loops.batch_norm = BatchNorm;
  loops.layer_norm = LayerNorm;
  loops.gather = Gather;
  return loops;
}

}  // namespace

extern constexpr Loops TABLE = MakeLoops();

}  // namespace paddle_kernels
