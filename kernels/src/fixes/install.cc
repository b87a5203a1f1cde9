// The functions that paddle_kernels/fixes/table.py calls. No kernel may be running meanwhile.
#include "array_arguments.h"
#include "bad_arguments.h"
#include "integer_products.h"
#include "precision.h"
#include "softmax.h"
#include "widening.h"

namespace paddle_kernels::fixes {
namespace {

// Returns null, or the name of what this Paddle lacks.
template <class... Arguments>
const char* Try(void (*install)(Arguments...), Arguments... arguments) {
  try {
    install(arguments...);
  } catch (const Missing& missing) {
    return missing.name;
  }
  return nullptr;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {
const char* paddle_fixes_array_arguments(void* libpaddle) {
  return Try(AcceptArraysAsNumbers, libpaddle);
}
const char* paddle_fixes_double_powers() { return Try(CorrectDoublePowers); }
const char* paddle_fixes_float16_underflow() { return Try(CorrectFloat16Underflow); }
const char* paddle_fixes_index_range() { return Try(RefuseIndicesOutOfRange); }
const char* paddle_fixes_integer_products() { return Try(CorrectIntegerProducts); }
const char* paddle_fixes_long_sums() { return Try(CorrectLongSums); }
const char* paddle_fixes_non_finite_matrices() { return Try(RefuseNonFiniteMatrices); }
const char* paddle_fixes_softmax() { return Try(CorrectSoftmax); }
const char* paddle_fixes_very_long_sums() { return Try(CorrectVeryLongSums); }
}  // extern "C"
#pragma GCC visibility pop

}  // namespace paddle_kernels::fixes
