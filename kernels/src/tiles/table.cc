// This unit is compiled once for each vector target. Its one public symbol is a constant, because
// an initializer would run on every CPU.
#include "arithmetic.h"
#include "depthwise.h"
#include "patches.h"
#include "product.h"
#include "rows.h"
#include "winograd.h"

#if HWY_ARCH_X86 && HWY_TARGET != HWY_AVX2
#define TILES kAvx512Tiles
#else
#define TILES kTiles
#endif

namespace paddle_kernels {
namespace {

int64_t LanesOfFloat() { return Width(Single()); }

constexpr const char* kTarget = kIsRvv          ? "RVV"
                                : !HWY_ARCH_X86 ? "NEON"
                                : kFewRegisters ? "AVX2"
                                                : "AVX-512";

}  // namespace

extern constexpr Tiles TILES = {
    kTarget,       LanesOfFloat,   kRowMultiple, PanelVectors,  Multiply,     ConvolveDepthwise,
    WinogradInput, WinogradOutput, Combine,      Activate,      CopyBlock,    LargestInPatch,
    AveragePatch,  BlendPatch,     MeanOfRows,   NormalizeRows, SoftmaxOfRows};

}  // namespace paddle_kernels
