// The CPU notes by itself when a result is too large for its type, in a flag of each thread. So
// watching float16 costs the loops nothing.
#pragma once

#include <cfenv>

namespace paddle_kernels::engine {

// Returns whether this thread's flag was set, and clears it.
inline bool TakeOverflow() {
  return std::fetestexcept(FE_OVERFLOW) && (std::feclearexcept(FE_OVERFLOW), true);
}

}  // namespace paddle_kernels::engine
