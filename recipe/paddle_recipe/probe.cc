// The patched templates, for each dtype that Paddle registers their kernels for.
// A syntax check of the headers alone would leave them uninstantiated.
#include "probe.h"

namespace phi::probe {

#define FOR(name, T) template void name<T>(PROBE_ARGUMENTS);
#define REAL(name) FOR(name, float) FOR(name, double)
#define COMPLEX(name) FOR(name, complex64) FOR(name, complex128)
#define INTEGER(name) FOR(name, int) FOR(name, int64_t)
#define SMALL(name) FOR(name, bool) FOR(name, int8_t) FOR(name, uint8_t) FOR(name, int16_t)

REAL(Exp) COMPLEX(Exp) INTEGER(Exp) FOR(Exp, float16)
REAL(Log) COMPLEX(Log) INTEGER(Log) FOR(Log, float16) FOR(Log, bfloat16)
REAL(Sigmoid) COMPLEX(Sigmoid)
REAL(Tanh) COMPLEX(Tanh)
REAL(Relu)
REAL(Sin) COMPLEX(Sin)
REAL(Cos) COMPLEX(Cos)
REAL(Pow) COMPLEX(Pow) INTEGER(Pow)
REAL(ElementwisePow) COMPLEX(ElementwisePow) INTEGER(ElementwisePow) FOR(ElementwisePow, bfloat16)
REAL(Softmax)
REAL(Add) COMPLEX(Add) INTEGER(Add) SMALL(Add)
REAL(Subtract) COMPLEX(Subtract) INTEGER(Subtract) FOR(Subtract, int16_t) FOR(Subtract, bfloat16)
REAL(Multiply) COMPLEX(Multiply) INTEGER(Multiply) FOR(Multiply, bool) FOR(Multiply, bfloat16)
REAL(Divide) COMPLEX(Divide) INTEGER(Divide) SMALL(Divide)
// Paddle's pyramid_hash and match_matrix_tensor call these.
FOR(Axpy, float) FOR(Scale, float)

}  // namespace phi::probe
