// The engine's way to the loops of this CPU.
#pragma once

#include "../tiles.h"

namespace paddle_kernels::engine {

// Only where UsableLoops() is not null.
inline const Tiles& ChosenTiles() { return *UsableLoops()->tiles; }

}  // namespace paddle_kernels::engine
