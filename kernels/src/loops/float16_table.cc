// The engine's loops again, compiled for half precision. As in table.cc, the one public symbol is a
// constant.
#define FLOAT16

#include "engine_table.h"

namespace paddle_kernels {

extern constexpr EngineLoops TABLE = MakeEngineLoops();

}  // namespace paddle_kernels
