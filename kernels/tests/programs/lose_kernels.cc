// Makes Paddle like a build that lacks one kernel altogether, and another for one type.
#include "paddle/phi/core/kernel_factory.h"

extern "C" void LoseKernels() {
  auto& kernels = phi::KernelFactory::Instance().kernels();
  kernels.erase("gelu");
  kernels.at("exp").erase({phi::Backend::CPU, phi::DataLayout::ALL_LAYOUT, phi::DataType::FLOAT64});
}
