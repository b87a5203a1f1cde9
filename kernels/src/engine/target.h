// Chooses the vector loops for this CPU.
#pragma once

#include <cstdlib>
#include <cstring>

#include "../tiles.h"

namespace paddle_kernels {

extern const Tiles kTiles, kAvx512Tiles;

namespace engine {

// Only where UsableLoops() is not null.
inline const Tiles& ChosenTiles() {
#if defined(__x86_64__)
  static const bool wide = [] {
    const char* setting = std::getenv("PADDLE_AVX512");
    return __builtin_cpu_supports("x86-64-v4") && !(setting && std::strcmp(setting, "0") == 0);
  }();
  if (wide) return kAvx512Tiles;
#endif
  return kTiles;
}

}  // namespace engine
}  // namespace paddle_kernels
