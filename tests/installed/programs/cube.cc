#include "paddle/extension.h"

std::vector<paddle::Tensor> Cube(const paddle::Tensor& x) {
  auto out = paddle::empty_like(x);
  for (int64_t i = 0; i < x.numel(); ++i) {
    const float value = x.data<float>()[i];
    out.data<float>()[i] = value * value * value;
  }
  return {out};
}

std::vector<paddle::Tensor> CubeGrad(const paddle::Tensor& x, const paddle::Tensor& out_grad) {
  return {paddle::experimental::scale(x * x * out_grad, 3)};
}

PD_BUILD_OP(cube).Inputs({"X"}).Outputs({"Out"}).SetKernelFn(PD_KERNEL(Cube));
PD_BUILD_GRAD_OP(cube)
    .Inputs({"X", paddle::Grad("Out")})
    .Outputs({paddle::Grad("X")})
    .SetKernelFn(PD_KERNEL(CubeGrad));
