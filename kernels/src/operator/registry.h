// The prepared stretches. A rewritten program names each by a number, which is never used twice.
#pragma once

#include "../engine/stretch.h"

namespace paddle_kernels::engine {

// Throws Error if there is none.
std::shared_ptr<Stretch> FindStretch(int64_t number);

}  // namespace paddle_kernels::engine
