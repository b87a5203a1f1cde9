// The list of wrapped kernels, and the functions that paddle_kernels/library.py calls.
#include "elementwise.h"
#include "normalization.h"
#include "paddle/phi/kernels/activation_kernel.h"
#include "paddle/phi/kernels/batch_norm_kernel.h"
#include "paddle/phi/kernels/conv_kernel.h"
#include "paddle/phi/kernels/conv_transpose_kernel.h"
#include "paddle/phi/kernels/dropout_kernel.h"
#include "paddle/phi/kernels/elementwise_add_kernel.h"
#include "paddle/phi/kernels/elementwise_divide_kernel.h"
#include "paddle/phi/kernels/elementwise_multiply_kernel.h"
#include "paddle/phi/kernels/elementwise_subtract_kernel.h"
#include "paddle/phi/kernels/gelu_kernel.h"
#include "paddle/phi/kernels/interpolate_kernel.h"
#include "paddle/phi/kernels/layer_norm_kernel.h"
#include "paddle/phi/kernels/legacy/elementwise_add_kernel.h"
#include "paddle/phi/kernels/matmul_kernel.h"
#include "paddle/phi/kernels/pool_kernel.h"
#include "paddle/phi/kernels/scale_kernel.h"
#include "paddle/phi/kernels/softmax_kernel.h"
#include "paddle/phi/kernels/transpose_kernel.h"
#include "products.h"
#include "rearranging.h"
#include "windows.h"

namespace paddle_kernels {
namespace {

#define WRAP(name, Declared, ...) Wrap<T, &phi::Declared<T, CPUContext>>(name, __VA_ARGS__)

template <typename T>
void WrapForBothTypes() {
  WRAP("add", AddKernel, Arithmetic<T, kAdd>);
  WRAP("subtract", SubtractKernel, Arithmetic<T, kSubtract>);
  WRAP("multiply", MultiplyKernel, Arithmetic<T, kMultiply>);
  WRAP("divide", DivideKernel, Arithmetic<T, kDivide>);
  WRAP("scale", ScaleKernel, Scale<T>);
  WRAP("pow", PowKernel, Pow<T>);
  WRAP("exp", ExpKernel, Activation<T, kExp>);
  WRAP("sin", SinKernel, Activation<T, kSin>);
  WRAP("cos", CosKernel, Activation<T, kCos>);
  WRAP("sigmoid", SigmoidKernel, Activation<T, kSigmoid>);
  WRAP("relu", ReluKernel, Activation<T, kRelu>);
  WRAP("softmax", SoftmaxKernel, Softmax<T>);
  // Without vectors, Paddle's own kernels are as fast for the rest.
  if (!loops->has_vectors) return;
  WRAP("log", LogKernel, Activation<T, kLog>);
  WRAP("tanh", TanhKernel, Activation<T, kTanh>);
}

void WrapForFloat() {
  using T = float;
  if (has_own_products) WRAP("matmul", MatmulKernel, Matmul);
  WRAP("hardsigmoid", HardSigmoidKernel, HardSigmoid);
  WRAP("hardswish", HardSwishKernel, Activation<T, kHardSwish>);
  WRAP("silu", SiluKernel, Activation<T, kSilu>);
  WRAP("swish", SwishKernel, Activation<T, kSilu>);
  WRAP("conv2d", ConvKernel, Conv2d);
  WRAP("depthwise_conv2d", DepthwiseConvKernel, DepthwiseConv2d);
  WRAP("conv2d_transpose", Conv2dTransposeKernel, Conv2dTranspose);
  WRAP("pool2d", Pool2dKernel, Pool2d);
  WRAP("batch_norm", BatchNormKernel, BatchNorm);
  WRAP("layer_norm", LayerNormKernel, LayerNorm);
  // Only the old executor, which runs .pdmodel files, calls these.
  WRAP("add_raw", AddRawKernel, AddAtAxis);
  WRAP("batch_norm_infer", BatchNormInferKernel, BatchNormInfer);
  if (!loops->has_vectors) return;
  WRAP("relu6", Relu6Kernel, Activation<T, kRelu6>);
  WRAP("leaky_relu", LeakyReluKernel, LeakyRelu);
  WRAP("gelu", GeluKernel, Gelu);
  WRAP("dropout", DropoutRawKernel, Dropout);
  WRAP("transpose", TransposeKernel, Transpose);
  WRAP("nearest_interp", NearestInterpKernel, Resize);
  WRAP("bilinear_interp", BilinearInterpKernel, Resize);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// No kernel may be running meanwhile. Returns null, or why nothing was wrapped.
const char* paddle_kernels_install(bool own_products, int threads) {
  if (loops || !(loops = UsableLoops())) return WhyNoLoops();
  has_own_products = own_products;
  engine::SetEagerThreads(threads);
  WrapForBothTypes<float>();
  WrapForBothTypes<double>();
  WrapForFloat();
  return nullptr;
}

const char* paddle_kernels_target() { return loops->target; }

// False in a library that was built with PADDLE_KERNELS_VECTORS=OFF.
int paddle_kernels_has_vector_code() { return kHasVectorCode; }

// Returns the setting that held before.
bool paddle_kernels_enable(bool on) { return enabled.exchange(on); }

// Gives a wrapper's name, and its bits, calls taken and calls passed on. Null after the last one.
const char* paddle_kernels_tally(size_t index, int64_t numbers[3]) {
  if (index >= tallies.size()) return nullptr;
  const Tally& tally = tallies[index];
  numbers[0] = tally.bits;
  numbers[1] = tally.taken;
  numbers[2] = tally.passed;
  return tally.kernel;
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace paddle_kernels
